import assert from "node:assert/strict";
import { button, download, enter, field, lists, picture, sees, shopFlow, upload } from "./browser";
import { buyers, column } from "./scene";

const header = "namespace,table,column,tag,value\n";

shopFlow("a spreadsheet is checked, previewed and then applied", async (page, scene) => {
  await enter(page, scene, "import");
  await upload(page, `${header}shop,buyers,phone,pii,phone\nshop,buyers,city,pii,town\n`);
  await sees(page.locator(".faults"), "Line 3");
  await picture(page, "import");

  await upload(page, `${header}shop,buyers,phone,pii,phone\nshop,buyers,mail,pii,phone\nshop,,,sensitivity,internal\n`);
  await lists(page, "Changes", 2, ["Added", "Changed"]);
  await picture(page, "preview");
  assert.deepEqual(await scene.tagsOf(column(buyers, "phone")), {});
  await button(page, "Apply 2 changes").click();
  await sees(page, "1 added, 1 changed");
  assert.deepEqual(await scene.tagsOf(column(buyers, "phone")), { pii: "phone" });

  await field(page, "My file has a column for each tag").check();
  await field(page, "Header of the table names").fill("Entity");
  await field(page, "Or one namespace for all rows").fill("shop");
  await field(page, "Text that means an empty cell").fill("NA");
  await field(page, "Tag").selectOption("owner");
  await field(page, "Header of owner").fill("Team");
  await picture(page, "wide");
  await upload(page, "Entity;Team\nbuyers;web\norders;NA\n");
  await button(page, "Apply 1 change").click();
  await sees(page, "1 added, 0 changed");
  assert.deepEqual(await scene.tagsOf(buyers), { owner: "web" });
});

shopFlow("the SQL page runs statements and shows rows and errors", async (page, scene) => {
  const run = async (sql: string) => {
    await field(page, "Statement").fill(sql);
    await page.keyboard.press("Control+Enter");
  };
  await enter(page, scene, "sql");
  for (const [example, position, wanted] of [
    ["Usage by value", 3, ["1", "1"]],
    ["All tags", 1, ["owner", "pii", "sensitivity"]],
  ] as const) {
    await page.reload();
    await button(page, example).click();
    await lists(page, "Result", position, [...wanted]);
  }
  await picture(page, "sql");
  await run("USE shop");
  await sees(page, "database shop");
  await run("ALTER TABLE buyers SET TAG sensitivity = 'vague'");
  await sees(page, "Error 2753");
  await run("ALTER TABLE buyers SET TAG owner = '@web'");
  await sees(page, "Done.");
  await run("SELECT tag_value FROM system.tag_references WHERE tag_name = 'owner'");
  await lists(page, "Result", 1, ["@web"]);
  assert.equal(await download(page), "\ufefftag_value\r\n'@web\r\n");
  const released = page.waitForResponse("**/final");
  await run("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 10005) SELECT i FROM n");
  await sees(page, "10,005 rows");
  assert.equal((await released).status(), 200);
  await run("ALTER TABEL buyers");
  await sees(page, "Error 1005");
  await picture(page, "sql-error");
});
