// Bytes as text in which nothing hides.

import { type Child, element } from "./dom.js";

const SHOWN_CHARACTERS = 4000;
const SYMBOLS: Record<string, string> = {
  "\n": "↵\n",
  "\r": "‹CR›",
  "\t": "⇥",
  " ": "·",
  "\ufeff": "‹BOM›",
};
/** Controls, odd spaces, a space that ends a line, and the stand-ins for stray bytes. */
const HIDDEN = /([\p{C}\p{Default_Ignorable_Code_Point}]|[^\S ]| $)/mu;
const HIDDEN_OR_SPACE = /([\p{C}\p{Default_Ignorable_Code_Point}\s])/u;
const STRAY_BYTE = 0xdc00;

const strict = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** UTF-8 if it is that. Otherwise each byte above ASCII becomes a lone surrogate. */
export function decode(bytes: Uint8Array): string {
  try {
    return strict.decode(bytes);
  } catch {
    const stand = (byte: number) => String.fromCharCode(byte < 128 ? byte : STRAY_BYTE + byte);
    return Array.from(bytes, stand).join("");
  }
}

export function visible(text: string, { spaces = false } = {}): Child[] {
  const parts = text.slice(0, SHOWN_CHARACTERS).split(spaces ? HIDDEN_OR_SPACE : HIDDEN);
  const mark = (shown: string) => element("span", { class: "invisible" }, shown);
  return [
    ...parts.map((part, index) => (index % 2 ? mark(symbol(part)) : part)),
    text.length > SHOWN_CHARACTERS && mark(" … and more"),
  ];
}

function symbol(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const hex = code.toString(16).toUpperCase().padStart(4, "0");
  return SYMBOLS[character] ?? (code >> 8 === STRAY_BYTE >> 8 ? `‹${hex.slice(2)}›` : `‹U+${hex}›`);
}

export function codeBlock(...children: Child[]): HTMLElement {
  return element("pre", { class: "code", tabindex: "0" }, ...children);
}
