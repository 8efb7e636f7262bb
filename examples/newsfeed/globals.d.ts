// What bide.min.js defines, for the type checker.
declare const bide: typeof import("bide");
