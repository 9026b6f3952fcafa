// A person at a browser, who waits for each step to load, and notes what goes wrong in it.

import { setTimeout } from "node:timers/promises";

const QUIET_MS = 700;

/** What follows an archive's prefix. @param {string} address */
const originalOf = (address) => address.replace(/^.*?\/web\/\d+(?:[a-z]{2}_)?\//, "").split("#")[0];

export class Reader {
  /** @type {Set<string>} The URLs of the GET requests that succeeded. */
  received = new Set();
  /** @type {{ name: string, faults: string[] }[]} */
  steps = [];
  /** @type {Set<string>} The URLs that were looked up outside the archive. */
  leaked = new Set();
  #lastActivity = 0;

  /** @param {import("playwright-core").Page} page @param {string} start What a path follows. */
  constructor(page, start) {
    this.page = page;
    this.start = start;
    const fault = (/** @type {string} */ text) => this.steps.at(-1)?.faults.push(text);
    page.on("pageerror", (error) => fault(`error: ${error.message.split("\n")[0]}`));
    page.context().on("request", () => this.#noteActivity());
    page.context().on("requestfailed", (request) => {
      if (request.failure()?.errorText.includes("NAME_NOT_RESOLVED")) this.leaked.add(request.url());
    });
    page.context().on("response", (response) => {
      this.#noteActivity();
      const url = originalOf(response.url());
      if (response.request().method() !== "GET" || !url.startsWith("http")) return;
      if (response.status() < 400) this.received.add(url);
      else fault(`missing: ${url}`);
    });
  }

  /** The site's own frame, which may lie under an archive's banner. */
  get view() {
    return this.page.frames().find((frame) => /\/web\/\d+mp_\//.test(frame.url())) ?? this.page.mainFrame();
  }

  /** @param {string} name @param {() => Promise<unknown>} action */
  async step(name, action) {
    /** @type {string[]} */
    const faults = [];
    this.steps.push({ name, faults });
    await action().catch((error) => faults.push(`failed: ${error.message.split("\n")[0]}`));
    await this.#rest();
  }

  #noteActivity() {
    this.#lastActivity = Date.now();
  }

  /** Waits until the page has stopped asking for things. */
  async #rest() {
    this.#noteActivity();
    const began = Date.now();
    while (Date.now() - this.#lastActivity < QUIET_MS && Date.now() - began < 30_000) await setTimeout(100);
    await this.view.waitForLoadState().catch(() => {});
  }

  /** @param {string} path */
  open(path) {
    return this.step(`open ${path}`, () => this.page.goto(this.start + path));
  }

  back() {
    return this.step("back", () => this.page.evaluate(() => history.back()));
  }

  /** @param {string} selector */
  find(selector) {
    return this.view.locator(selector).filter({ visible: true }).first();
  }

  /** @param {string} selector */
  click(selector) {
    return this.step(`click ${selector}`, () => this.find(selector).click());
  }

  /** @param {string} text of the link */
  follow(text) {
    return this.click(`a:has-text("${text}")`);
  }

  /**
   * @param {string} selector
   * @param {string} text
   */
  async type(selector, text) {
    await this.click(selector);
    await this.step(`type ${text}`, () => this.page.keyboard.type(text, { delay: 80 }));
  }

  /**
   * Scrolls to a picture and waits until it has loaded.
   * @param {string} selector
   */
  see(selector) {
    return this.step(`see ${selector}`, async () => {
      const picture = this.find(selector);
      await picture.scrollIntoViewIfNeeded();
      await picture.evaluate((/** @type {HTMLImageElement} */ image) => image.decode());
    });
  }

  /**
   * Zooms in on a picture or map, and looks around after each step.
   * @param {string} viewer
   * @param {string} zoomButton
   * @param {number} steps
   */
  async zoomAndPan(viewer, zoomButton, steps) {
    for (let step = 0; step < steps; step++) {
      await this.step("zoom", async () => {
        await this.find(viewer).hover();
        await this.find(zoomButton).click();
      });
      await this.step("pan", () => this.#drag(viewer, step % 2 ? -400 : 400, 0));
      await this.step("pan", () => this.#drag(viewer, 0, step % 2 ? -250 : 250));
    }
  }

  /**
   * @param {string} selector
   * @param {number} right
   * @param {number} down
   */
  async #drag(selector, right, down) {
    const box = await this.find(selector).boundingBox();
    if (!box) throw new Error(`${selector} is not shown`);
    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
    await this.page.mouse.move(x, y);
    await this.page.mouse.down();
    await this.page.mouse.move(x + right, y + down, { steps: 5 });
    // Let go at rest, or the view glides on by a distance that depends on the machine's speed.
    await setTimeout(300);
    await this.page.mouse.up();
  }
}
