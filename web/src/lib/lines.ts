// A list of values as the lines of a text box. A value that a plain line would change is written as a JSON string.

export function toLines(values: string[]): string {
  return values.map((value) => (/^$|^["\s]|\s$|[\r\n]/.test(value) ? JSON.stringify(value) : value)).join("\n");
}

function unquoted(line: string): string {
  if (!line.startsWith('"')) return line;
  try {
    return JSON.parse(line);
  } catch {
    return line;
  }
}

export function fromLines(text: string): string[] {
  const lines = text.split("\n").map((line) => line.trim());
  return [...new Set(lines.filter((line) => line !== "").map(unquoted))];
}
