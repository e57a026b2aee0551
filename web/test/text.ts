import assert from "node:assert/strict";
import { test } from "node:test";
import { csvText } from "../src/lib/csv";
import { fromLines, toLines } from "../src/lib/lines";
import { dotted, parseDotted } from "../src/lib/names";

const awkward = ["plain", "a.b", '"quoted"', 'mid"dle', " outer ", "two\nlines", "back\\slash", "日本語", '"'];

test("CSV cells are quoted, and formulas made inert", () => {
  const cells = ["=1+1", "+1", "-1+1", "@a", "\t=a", " =a", "'=a", "-12.5", "a,b", 'a"b', "a\nb"];
  assert.equal(csvText([cells]), `'=1+1,'+1,'-1+1,'@a,"'\t=a",' =a,''=a,-12.5,"a,b","a""b","a\nb"\r\n`);
});

test("any allowed values survive the text box", () => {
  assert.deepEqual(fromLines(toLines([...awkward, ""])), [...awkward, ""]);
  assert.deepEqual(fromLines(' a \r\n\nb\na\n"open'), ["a", "b", '"open']);
});

test("any levels survive being dotted", () => {
  assert.deepEqual(parseDotted(dotted(awkward)), awkward);
  for (const bad of ["a..b", "a.", ".a", 'a"b', '"a']) assert.equal(parseDotted(bad), undefined, bad);
});
