import { expect, test } from "vitest";
import { reads, scene, textIn } from "./scene.ts";

test("a note that a later one has overruled is neither kept nor summarised, after a resume too", async () => {
  const clai = await scene({ steps: [...reads(2), "Read.", ...reads(2), "Read.", ...reads(4)] });
  const { session } = clai.host;
  await clai.send("one");
  session.note("LIGHT-IS-RED", { subject: "test.light" });
  session.note("DOOR-IS-OPEN", { subject: "test.door" });
  await clai.send("two");
  session.note("LIGHT-IS-GREEN", { subject: "test.light" });
  const { id } = session;
  await clai.send("/new");
  await clai.send(`/resume ${id}`);
  await clai.send("three");
  await clai.send("/compact");
  await clai.send("four");

  expect(clai.last()).toContain("THE-SUMMARY");
  expect(clai.last()).toContain("LIGHT-IS-GREEN");
  expect(clai.last()).toContain("DOOR-IS-OPEN");
  expect([clai.last(), ...clai.summaries().map(textIn)].join()).not.toContain("LIGHT-IS-RED");
});

test("later notes of no subject do not crowd out one that still holds", async () => {
  const clai = await scene({ steps: ["Ready.", ...reads(6)] });
  await clai.send("one");
  clai.host.session.note("DOOR-IS-OPEN", { subject: "test.door" });
  for (let count = 0; count < 30; count++) clai.host.session.note(`Event ${count}: ${"something happened ".repeat(8)}`);
  await clai.send("two");
  await clai.send("/compact");
  await clai.send("three");
  expect(clai.last()).not.toContain("Event 0:");
  expect(clai.last()).toContain("DOOR-IS-OPEN");
});

test("the note that a turn was left unanswered is summarised with it, and not put above a later request", async () => {
  const clai = await scene({ steps: ["Ready.", ...reads(6)] });
  const stopRefusing = clai.host.on("before_model_request", (event) => event.cancel("Not now."));
  await clai.send("zero");
  stopRefusing();
  await clai.send("one");
  expect(clai.last()).toContain("got no reply");
  await clai.send("two");
  await clai.send("/compact");
  await clai.send("three");
  expect(clai.last()).toContain("THE-SUMMARY");
  expect(clai.last()).not.toContain("got no reply");
});
