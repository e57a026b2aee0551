/** A leading apostrophe stops a spreadsheet from running the cell as a formula. Importing takes it off again. */
function cell(text: string): string {
  const formula = /^[' ]*[=+\-@\t\r\n]/.test(text) && !/^[' ]*-[\d.]*$/.test(text);
  const inert = formula ? `'${text}` : text;
  return /[",;\t\r\n]|^\s|\s$/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

export function csvText(rows: string[][]): string {
  return rows.map((row) => `${row.map(cell).join(",")}\r\n`).join("");
}

export function downloadCsv(name: string, rows: string[][]): void {
  const anchor = document.createElement("a");
  // Without the byte order mark, Excel reads UTF-8 as the local code page.
  anchor.href = URL.createObjectURL(new Blob(["\ufeff", csvText(rows)], { type: "text/csv" }));
  anchor.download = name;
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}
