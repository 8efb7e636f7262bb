import { basename } from "node:path";
import ts from "typescript";

/**
 * Prints every declaration that the entry points export, without comments and in order of name.
 *
 * @param {string[]} entryPoints declaration files
 */
export function describeAPI(entryPoints) {
  const program = ts.createProgram(entryPoints, { allowImportingTsExtensions: true, types: [] });
  const checker = program.getTypeChecker();
  const printer = ts.createPrinter({ removeComments: true, newLine: ts.NewLineKind.LineFeed });

  const sections = entryPoints.map((path) => {
    const file = program.getSourceFile(path);
    const module = file && checker.getSymbolAtLocation(file);
    if (!module) throw new Error(`${path} is not a module`);
    const declarations = checker
      .getExportsOfModule(module)
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .map((symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol))
      .flatMap((symbol) => symbol.declarations ?? [])
      .map((node) => (ts.isVariableDeclaration(node) ? node.parent.parent : node))
      .map((node) => printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()));
    return `// ${basename(path)}\n\n${declarations.join("\n")}\n`;
  });
  return sections.join("\n");
}
