// A text area turns CRLF into LF and cannot hold every byte. So what was pasted or loaded is kept
// beside it, and is what gets checked until the text is edited.

import { MAX_SAVED_BYTES } from "../../npm/capture/index.js";
import { byId, onClick } from "../shared/dom.js";

const PREVIEW_BYTES = 64 * 1024;
const encoder = new TextEncoder();

export class ExactField {
  /** The name of the file that the bytes are from. */
  file: string | undefined;
  /** Whether carriage returns were put in, and the text area has since dropped them. */
  lostReturns = false;
  readonly #area: HTMLTextAreaElement;
  readonly #button: HTMLElement;
  #exact: Uint8Array | undefined;
  #pasted: { text: string; whole: boolean } | undefined;

  constructor(id: string, changed: () => void) {
    this.#area = byId(id);
    this.#button = byId(`${id}-load`);
    const picker = byId<HTMLInputElement>(`${id}-file`);
    const load = async (file: File | undefined) => {
      if (file) await this.#load(file);
      picker.value = "";
      changed();
    };
    onClick(`${id}-load`, () => {
      if (this.file === undefined) return picker.click();
      this.set("");
      changed();
    });
    picker.addEventListener("change", () => load(picker.files?.[0]));
    this.#area.addEventListener("drop", (event) => {
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      void load(event.dataTransfer.files[0]);
    });
    this.#area.addEventListener("paste", ({ clipboardData }) => {
      const { selectionStart, selectionEnd, value } = this.#area;
      const whole = selectionEnd - selectionStart === value.length;
      this.#pasted = { text: clipboardData?.getData("text/plain") ?? "", whole };
    });
    this.#area.addEventListener("input", (event) => this.#edited(event as InputEvent));
  }

  get bytes(): Uint8Array {
    return this.#exact ?? encoder.encode(this.#area.value);
  }

  set(text: string): void {
    this.#hold(encoder.encode(text), text, undefined);
  }

  #edited({ inputType }: InputEvent): void {
    const pasted = inputType === "insertFromPaste" ? this.#pasted : undefined;
    const hadReturns = this.lostReturns || this.#exact?.includes(13) || pasted?.text.includes("\r");
    this.lostReturns = !!hadReturns && !pasted?.whole && this.#area.value !== "";
    this.#exact = pasted?.whole ? encoder.encode(pasted.text) : undefined;
  }

  async #load(file: File): Promise<void> {
    // One byte over the limit is enough for the file to be refused.
    const bytes = new Uint8Array(await file.slice(0, MAX_SAVED_BYTES + 1).arrayBuffer());
    this.#hold(bytes, new TextDecoder().decode(bytes.subarray(0, PREVIEW_BYTES)), file.name);
  }

  #hold(bytes: Uint8Array, shown: string, file: string | undefined): void {
    this.#exact = bytes;
    this.file = file;
    this.lostReturns = false;
    this.#area.value = shown;
    this.#area.readOnly = file !== undefined;
    this.#button.textContent = file === undefined ? "Load file" : "Remove file";
  }
}
