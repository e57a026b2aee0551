import assert from "node:assert/strict";
import {
  anchor,
  branch,
  browsing,
  button,
  enter,
  eventually,
  field,
  lists,
  picture,
  rows,
  sees,
  shopFlow,
  titled,
  visit,
} from "./browser";
import { buyers, column, namespace, table } from "./scene";

shopFlow("the tree leads to a table, whose inherited tags link to their source", async (page, scene) => {
  await scene.updateTag("pii", { "allowed-values": ["phone"] });
  await enter(page, scene, "browse");
  await lists(page, "Contents", 1, ["payroll", "shop"]);
  await branch(page, "shop").click();
  await lists(page, "Contents", 1, ["buyers", "orders"]);
  await picture(page, "namespace");
  await branch(page, "buyers").click();
  await lists(page, "Columns", 2, ["id", "mail", "phone", "city"]);
  await button(page, "Change pii = email, no longer allowed").waitFor();
  await picture(page, "table");
  await anchor(rows(page, "Columns").first(), "sensitivity = internal, inherited from namespace shop").click();
  await titled(page, "shop");

  await field(page, "Find by name").fill("salar");
  await field(page, "Matches").getByText("salaries").click();
  await lists(page, "Columns", 2, ["id", "amount"]);
  await picture(page, "find");
});

shopFlow("tags are set, changed and unset in place, on one column or many", async (page, scene) => {
  const dialog = page.getByRole("dialog");
  const values = (name: string) => () => scene.tagsOf(column(buyers, name));
  await enter(page, scene, browsing(buyers));

  await button(page, "Add tag to buyers").click();
  await eventually(() => field(dialog, "Tag").locator("option").allTextContents(), ["owner", "sensitivity"]);
  await field(dialog, "Value").fill("web team");
  await button(dialog, "Set").click();
  await button(page, "Change owner = web team").waitFor();
  assert.deepEqual(await scene.tagsOf(buyers), { owner: "web team" });

  await button(page, "Change pii = email").click();
  await field(dialog, "phone").check();
  await button(dialog, "Set").click();
  await button(page, "Change pii = phone").waitFor();
  await button(page, "Unset pii").click();
  await eventually(values("mail"), {});
  await button(page, "Undo").click();
  await eventually(values("mail"), { pii: "phone" });

  await field(page, "Select mail").click();
  await field(page, "Select city").click({ modifiers: ["Shift"] });
  await sees(page, "3 selected");
  await button(page, "Set tag").click();
  await field(dialog, "Tag").selectOption("sensitivity");
  await field(dialog, "secret").check();
  await picture(page, "set");
  await button(dialog, "Set").click();
  await eventually(() => button(page, "Change sensitivity = secret").count(), 3);
  assert.deepEqual([await values("id")(), await values("phone")()], [{}, { sensitivity: "secret" }]);

  await button(page, "Unset tag").click();
  await field(dialog, "sensitivity (3 columns)").check();
  await button(dialog, "Unset").click();
  await eventually(values("mail"), { pii: "phone" });
  assert.deepEqual(await values("city")(), {});
});

shopFlow("a table is found and tagged by keyboard alone", async (page, scene) => {
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const focusIsOn = (label: string) => eventually(() => page.locator(":focus").getAttribute("aria-label"), label);
  await enter(page, scene, "browse");
  await branch(page, "shop").waitFor();
  await page.getByRole("tree").focus();
  await press("ArrowDown", "ArrowDown", "ArrowRight");
  await branch(page, "orders").waitFor();
  await press("ArrowRight", "ArrowDown", "Enter");
  await button(page, "Add tag to orders").waitFor();
  await press("Tab", "Tab", "Tab", "Tab");
  await focusIsOn("Add tag to orders");
  await press("Enter");
  await focusIsOn("Tag");
  await press("Escape");
  await page.locator("dialog").waitFor({ state: "detached" });
  await focusIsOn("Add tag to orders");
  await press("Enter");
  await focusIsOn("Tag");
  await press("ArrowDown", "Tab", "Space", "Enter");
  await eventually(() => scene.tagsOf(table("shop", "orders")), { sensitivity: "public" });
});

shopFlow("a missing object and a lost connection are explained", async (page, scene) => {
  await enter(page, scene, browsing(table("shop", "gone")));
  await titled(page, "Not found");
  await page.context().setOffline(true);
  await page.evaluate((hash) => location.assign(hash), `#/${scene.catalog}/tags`);
  await sees(page, "cannot be reached");
  await picture(page, "failed");
  await page.context().setOffline(false);
  await button(page, "Try again").click();
  await lists(page, "Tags", 1, ["owner", "pii", "sensitivity"]);
  await button(page, "New tag").waitFor();

  await scene.addGenericTable(table("shop", "files"));
  await visit(page, scene, browsing(namespace("shop")));
  await anchor(page, "files").click();
  await titled(page, "No columns");
});
