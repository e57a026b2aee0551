import assert from "node:assert/strict";
import {
  anchor,
  branch,
  browsing,
  button,
  enter,
  eventually,
  field,
  flow,
  lists,
  picture,
  sees,
  shopFlow,
  titled,
  visit,
} from "./browser";
import { buyers, column, Scene, table } from "./scene";

shopFlow("a steward of one namespace sees and changes only that", async (page, scene) => {
  const salaries = table("payroll", "salaries");
  await scene.set("pii", column(salaries, "id"), "phone");
  const steward = await scene.addUser("steward", [
    { type: "namespace", namespace: ["shop"], privilege: "TABLE_READ_PROPERTIES" },
    { type: "table", namespace: ["shop"], tableName: "buyers", privilege: "TABLE_ATTACH_TAG" },
    { type: "tag", tagName: "pii", privilege: "TAG_READ" },
    { type: "tag", tagName: "pii", privilege: "TAG_ATTACH" },
    { type: "tag", tagName: "sensitivity", privilege: "TAG_READ" },
  ]);
  const revealsNothing = async () => assert.doesNotMatch(await page.locator("body").innerText(), /payroll|salaries/);

  await enter(page, scene, "browse", steward);
  await eventually(() => page.getByRole("treeitem").allInnerTexts(), [scene.catalog, "shop"]);
  await sees(page, "You may not see the tags of this catalog");
  await picture(page, "steward");
  await branch(page, "shop").click();
  await branch(page, "buyers").click();
  await button(page, "Add tag to phone").click();
  const dialog = page.getByRole("dialog");
  await field(dialog, "Tag").selectOption("sensitivity");
  await field(dialog, "secret").check();
  await button(dialog, "Set").click();
  await sees(dialog, "TAG_ATTACH");
  await field(dialog, "Tag").selectOption("pii");
  await field(dialog, "phone").check();
  await button(dialog, "Set").click();
  await button(page, "Change pii = phone").waitFor();
  assert.deepEqual(await scene.tagsOf(column(buyers, "phone")), { pii: "phone" });
  assert.equal(await button(page, "Unset pii").count(), 0);

  await anchor(page, "Tags").click();
  await lists(page, "Tags", 1, ["pii", "sensitivity"]);
  assert.equal(await button(page, "New tag").count(), 0);
  await anchor(page, "pii").click();
  await lists(page, "Usage", 2, ["1", "1"]);
  assert.equal(await button(page, "Drop").count(), 0);
  await visit(page, scene, "search?has=pii");
  await lists(page, "Results", 1, ["shop.buyers.mail", "shop.buyers.phone"]);
  await visit(page, scene, "coverage?tag=pii");
  await lists(page, "Coverage by namespace", 1, ["shop"]);
  await visit(page, scene, "history");
  await sees(page, "shop.buyers.mail");
  await revealsNothing();
  await visit(page, scene, browsing(salaries));
  await titled(page, "You do not have access");
});

flow("someone with no privileges is told so", async (page) => {
  const scene = await Scene.empty();
  await enter(page, scene, "browse", await scene.addUser("newcomer", []));
  await titled(page, "No catalog is open to you");
});
