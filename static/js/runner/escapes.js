/** A terminal's escape codes. The plain colours, bold and underline are kept as a style; the others are dropped. */

const COLOURS = ["", "red", "green", "yellow", "blue", "magenta", "cyan", ""];
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is looked for
const ESCAPE = /(\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]|[\x07\x1b])/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: the same
const UNFINISHED = /\x1b(?:\[[0-?]{0,40})?$/;

export class Escapes {
  #held = "";
  #style = { colour: "", bold: "", underline: "" };

  /** @param {string} printed the next part, which may end inside a code @returns {{text: string, style: string}[]} */
  read(printed) {
    const text = this.#held + printed;
    this.#held = UNFINISHED.exec(text)?.[0] ?? "";
    return text
      .slice(0, text.length - this.#held.length)
      .split(ESCAPE)
      .flatMap((part, index) => {
        if (index % 2 === 0) return part ? [{ text: part, style: Object.values(this.#style).join(" ").trim() }] : [];
        if (/^.\[.*m$/.test(part)) this.#restyle(part.slice(2, -1).split(";").map(Number));
        return [];
      });
  }

  /** @param {number[]} codes */
  #restyle(codes) {
    const style = this.#style;
    for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
      if ([0, 1, 22].includes(code)) style.bold = code === 1 ? "bold" : "";
      if ([0, 4, 24].includes(code)) style.underline = code === 4 ? "underline" : "";
      if (code === 0 || [3, 9].includes(Math.floor(code / 10))) style.colour = COLOURS[code % 10] ?? "";
      // The numbers after these name a colour of a larger palette.
      if (code === 38 || code === 48) codes.splice(0, codes[0] === 5 ? 2 : 4);
    }
  }
}
