import assert from "node:assert/strict";
import {
  anchor,
  browsing,
  button,
  download,
  enter,
  field,
  lists,
  picture,
  rows,
  sees,
  shopFlow,
  signIn,
  visit,
} from "./browser";
import { buyers, column, root } from "./scene";

shopFlow("a search by tags can be shared and downloaded", async (page, scene) => {
  await scene.set("owner", buyers, "=SUM(A1)");
  const group = (name: string) => page.getByRole("group", { name, exact: true });
  await enter(page, scene, "search");
  await anchor(page, "Has pii").waitFor();
  await picture(page, "search-start");
  await field(group("Has"), "Tag").selectOption("sensitivity");
  await field(page, "internal").check();
  await field(group("Lacks"), "Tag").selectOption("pii");
  await field(page, "Columns").check();
  await sees(page, "5 objects found");
  await picture(page, "search");
  await field(page, "Name contains").fill("it");
  await page.keyboard.press("Enter");
  await lists(page, "Results", 1, ["shop.buyers.city"]);

  await button(page, "Copy link").click();
  await sees(page, "Link copied");
  const shared = await page.evaluate(() => navigator.clipboard.readText());
  const other = await page.context().newPage();
  await other.goto(shared);
  await signIn(other, root);
  await lists(other, "Results", 1, ["shop.buyers.city"]);
  assert.ok(await field(other, "internal").isChecked());
  await other.close();

  await visit(page, scene, "search?has=owner");
  await lists(page, "Results", 1, ["shop.buyers"]);
  const header = "\ufefftype,namespace,table,column,tag:owner,tag:sensitivity";
  assert.equal(await download(page), `${header}\r\ntable,shop,buyers,,'=SUM(A1),internal\r\n`);
});

shopFlow("coverage clicks through to what is unclassified", async (page, scene) => {
  await scene.set("sensitivity", buyers, "secret");
  await enter(page, scene, "coverage?tag=sensitivity");
  await lists(page, "Coverage by namespace", 3, ["0%", "100%"]);
  await sees(field(page, "Overall"), "66%");
  await picture(page, "coverage");
  await anchor(page, "1 table").click();
  await lists(page, "Results", 1, ["payroll.salaries"]);

  await visit(page, scene, "coverage?tag=pii");
  await anchor(page, "shop").click();
  await anchor(field(page, "Overall"), "Unclassified: 5 columns").click();
  await sees(page, "5 objects found");
});

shopFlow("history shows for the catalog, a tag, a table and a column", async (page, scene) => {
  await scene.set("pii", column(buyers, "mail"), "phone");
  await scene.set("owner", buyers, "web team");
  await enter(page, scene, "history");
  await sees(rows(page, "History").first(), "web team");
  await picture(page, "history");
  await field(page, "Tag").selectOption("pii");
  await lists(page, "History", 3, ["Set", "Set", "Create tag"]);
  const latest = rows(page, "History").first();
  assert.deepEqual(
    [await latest.locator("del").innerText(), await latest.locator("ins").innerText()],
    ["email", "phone"],
  );

  await visit(page, scene, browsing(buyers));
  await anchor(page, "History of mail").click();
  await lists(page, "History", 4, ["pii", "pii"]);
  await anchor(page, "Show the whole table").click();
  await sees(rows(page, "History").first(), "web team");
  await lists(page, "History", 5, ["buyers", "mail", "mail"]);
  await picture(page, "table-history");

  await scene.updateTag("pii", { "allowed-values": ["phone", "passport"] });
  await visit(page, scene, "tag?name=pii");
  await anchor(field(page, "Views of this tag"), "History").click();
  await lists(page, "History", 3, ["Update tag", "Set", "Set", "Create tag"]);
  assert.deepEqual(await latest.locator("del, ins").allInnerTexts(), ["email", "passport"]);
});
