// One answer: how it is drawn, and each way in which it can go wrong.

import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { ask, hotels, lastTurn, openChat, startLibrary } from "./asking.ts";
import { button, inspect, isInSight, link, open, printPDF, see } from "./browser.ts";
import { handbook, lease } from "./samples.ts";
import { listen, startProxy, startService } from "./servers.ts";

const markdown = `## Hotel limits

A hotel may cost **150 euros** a night, with breakfast [1].

| City | Limit |
|---|--:|
| London, Paris | 190 euros |
| Elsewhere | 150 euros |

1. Read the limit with \`limits[1]\`.
2. Compare it with the bill:

\`\`\`python
if bill > limits[1]:
    ask_first()
\`\`\``;

async function pasted(page: Page) {
  await page.getByRole("textbox").press("ControlOrMeta+V");
  const text = await page.getByRole("textbox").inputValue();
  await page.getByRole("textbox").clear();
  return text;
}

test("an answer grows as Markdown, with its code untouched and its reasoning left out", async () => {
  const { page, model } = await openChat();
  await inspect(page, "ask");
  await ask(page, hotels);
  const call = await model.nextCall();
  await see(page, /Reading \d passages/);
  call.think("A private thought.");
  call.write("<think>Another private");
  await see(page, "Thinking…");
  call.write(` thought.</think>${markdown.slice(0, 50)}`);
  await see(page.locator(".answer strong"), "150 euros");
  call.finish(markdown.slice(50));

  await button(page, "Copy code").click();
  expect(await pasted(page)).toBe("if bill > limits[1]:\n    ask_first()");
  await button(page.locator(".tools"), "Copy").click();
  expect(await pasted(page)).toBe(`${markdown}\n\n[1] team/handbook.md`);

  const answer = page.locator(".answer");
  expect(await answer.getByRole("heading").innerText()).toBe("Hotel limits");
  expect(await answer.getByRole("row").count()).toBe(3);
  expect(await answer.locator("code").allTextContents()).toEqual([
    "limits[1]",
    "if bill > limits[1]:\n    ask_first()",
  ]);
  expect(await button(answer, "Source").count()).toBe(1);
  expect(await page.content()).not.toContain("private");
  await inspect(page, "answer");
});

test("nothing that a model writes becomes markup, a link or a request", async () => {
  const requests: unknown[] = [];
  const other = await listen((req, res) => res.end(String(requests.push(req.url))));
  const { page, model } = await openChat();
  await ask(page, hotels);
  const html = `<img src="${other}/a" onerror="alert(1)"><script>alert(1)</script><style>*{display:none}</style>`;
  (await model.nextCall()).finish(
    `${html}\n\n![chart](${other}/b) [click](${other}/c) <${other}/d> ![](health)`,
  );
  await button(page, "Retry").waitFor();
  await see(page, html);
  await see(page, `click (${other}/c)`);
  expect(
    await page
      .locator(".answer *")
      .evaluateAll((all) => all.map(({ outerHTML }) => /<.*?>/.exec(outerHTML)?.[0])),
  ).toEqual(["<p>", "<p>"]);
  expect(requests).toEqual([]);
});

test("an answer that breaks off has failed, keeps what came, and can be retried", async () => {
  const { page, model } = await openChat();
  await ask(page, hotels);
  const call = await model.nextCall();
  call.write("A hotel may cost up to");
  call.breakOff();
  await see(page.getByRole("alert"), "This answer is incomplete");
  await see(page.locator(".answer"), "A hotel may cost up to");
  await inspect(page, "broken-off");

  await button(page, "Retry").click();
  const again = await model.nextCall();
  expect(again.messages).toEqual(call.messages);
  again.finish("150 euros [1].");
  await see(page, "150 euros");
  expect(await page.locator(".turn").count()).toBe(1);
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("a model that hangs can be stopped, before or after its first words, and retried", async () => {
  const { page, model } = await openChat();
  await ask(page, hotels);
  const silent = await model.nextCall();
  await see(page, /Reading \d passages/);
  await button(page, "Stop").click();
  await expect.poll(silent.isOpen).toBe(false);

  await button(page, "Retry").click();
  const call = await model.nextCall();
  call.write("A hotel may");
  await see(page.locator(".answer"), "A hotel may");
  await inspect(page, "writing");
  await button(page, "Stop").click();
  await expect.poll(call.isOpen).toBe(false);
  await page.reload();
  await see(page, "Stopped before the end");
  await see(page.locator(".answer"), "A hotel may");
  await button(page, "Retry").waitFor();
});

test("an answer goes on after the network drops, and after a reload", async () => {
  const { service, model } = await startLibrary();
  const proxy = await startProxy(service.url);
  const page = await open(`${proxy.url}/#view=ask`);
  await ask(page, hotels);
  const call = await model.nextCall();
  call.write("One");
  await see(page.locator(".answer"), "One");

  proxy.cut = () => true;
  await see(page, "Waiting for the connection");
  call.write(" two");
  proxy.cut = () => false;
  await see(page.locator(".answer"), "One two");

  await page.context().setOffline(true);
  await see(page, "You are offline");
  call.write(" three");
  await page.context().setOffline(false);
  await see(page.locator(".answer"), "One two three");

  await page.reload();
  call.finish(" four.");
  await see(page.locator(".answer"), "One two three four.");
  await button(page, "Retry").waitFor();
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("a question that cannot be sent is kept, and an answer ends if its document is deleted", async () => {
  const { page, model, service, handbookId } = await openChat();
  await page.context().setOffline(true);
  await ask(page, hotels);
  await see(lastTurn(page), "The server cannot be reached");
  await page.context().setOffline(false);
  await button(page, "Retry").click();
  (await model.nextCall()).write("A hotel may");
  await see(page.locator(".answer"), "A hotel may");
  await service.call("DELETE", `documents/${handbookId}`);
  await see(lastTurn(page).getByRole("alert"), "cited a document that was deleted");
});

test("a weak match and a search without vectors are both said, in answers and in search", async () => {
  const { page, model, embedder } = await openChat();
  const caveats = async (question: string, answer: string) => {
    await link(page, "New conversation").click();
    await ask(page, question);
    (await model.nextCall()).finish(answer);
    await button(page, "Retry").waitFor();
    return page.locator(".caveat").allInnerTexts();
  };
  const printer = "How do I install the printer driver for my team?";
  expect(await caveats(hotels, "150 euros [1].")).toEqual([]);
  expect(await caveats(printer, "That is not covered.")).toEqual([expect.stringContaining("Weak match")]);
  await see(page, "The answer cites nothing");
  await inspect(page, "weak-answer");

  embedder.status = 401;
  expect(await caveats(hotels, "150 euros [1].")).toEqual([expect.stringContaining("keywords only")]);
  await link(page, "Search").click();
  await page.getByLabel("Search this collection").fill(printer);
  await page.keyboard.press("Enter");
  await see(page, "Weak match");
  await see(page, "keywords only");
  await page.getByRole("list", { name: "Results" }).getByRole("listitem").first().waitFor();
  await inspect(page, "weak-search");
});

test("a citation opens its passage in context, and says if the document has changed since", async () => {
  const { page, model, service } = await openChat();
  await ask(page, hotels);
  (await model.nextCall()).finish(
    "A hotel may cost up to **150 euros** a night, and 190 in London and Paris [1].",
  );
  const citation = button(page.locator(".answer"), "Source 1: team/handbook.md");
  await button(page, "Retry").waitFor();
  await citation.click();
  const panel = page.getByRole("complementary", { name: "team/handbook.md" });
  await link(panel, "Download the file").waitFor();
  expect(await panel.innerText()).toMatch(/second class.*150 euros.*Meals are refunded/s);
  expect(await panel.getByRole("blockquote").innerText()).toMatch(/^Hotels.*towards that\.$/s);
  expect(await isInSight(citation)).toBe(true);
  await inspect(page, "context");
  await page.keyboard.press("Escape");
  await citation.and(page.locator(":focus")).waitFor();

  const revised = await service.add("team/handbook.md", handbook.replace("150", "175"));
  await citation.click();
  await see(panel, "A later version has taken this one's place");
  await see(panel, "150 euros");
  await service.call("DELETE", `documents/${revised}`);
  await citation.click();
  await see(panel, "This document has been deleted");
});

test("with no model the best passages are shown, and a PDF's opens the file at its page", async () => {
  const service = await startService();
  await service.add("Lease.pdf", await printPDF(lease));
  const page = await open(`${service.url}/#view=ask`);
  await ask(page, "When is the deposit returned?");
  await see(page, "These are the best passages, not a written answer");
  await inspect(page, "passages");
  await button(page, "1 Lease.pdf page 3").click();
  expect(await link(page, "Open the PDF at page 3").getAttribute("href")).toMatch(/\/file#page=3$/);
  await see(page.getByRole("complementary"), "A late fee of 40 euros");
});

test("a growing answer carries along a reader at its end, and leaves one who has scrolled up", async () => {
  const { page, model } = await openChat();
  const lines = (name: string) => Array.from({ length: 40 }, (_, i) => `${name} line ${i + 1}.\n\n`).join("");
  const top = () => page.evaluate(() => scrollY);
  await ask(page, hotels);
  const call = await model.nextCall();
  call.write(lines("First"));
  await expect.poll(() => isInSight(page.getByText("First line 40."))).toBe(true);

  const atEnd = await top();
  await page.mouse.move(700, 300);
  await page.mouse.wheel(0, -120);
  await expect.poll(top).toBe(atEnd - 120);
  call.write(lines("Second"));
  await page.getByText("Second line 40.").waitFor();
  call.finish("The end [1].");
  await button(page, "Retry").waitFor();
  expect(await top()).toBe(atEnd - 120);

  await ask(page, "And meals?");
  await expect.poll(() => isInSight(page.getByRole("heading", { name: "And meals?" }))).toBe(true);
});

test("the keyboard never lands under the composer", async () => {
  const service = await startService();
  await service.add("handbook.md", handbook);
  const page = await open(`${service.url}/#view=ask`);
  await page.setViewportSize({ width: 375, height: 400 });
  await ask(page, "ticket hotel meals claim");
  const sources = page.getByRole("list", { name: "Passages" }).getByRole("button");
  await sources.first().focus();
  expect(await sources.count()).toBe(4);
  for (const source of await sources.all()) {
    expect(await isInSight(source)).toBe(true);
    await page.keyboard.press("Tab");
  }
});
