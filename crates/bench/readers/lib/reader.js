// A person at a browser, who waits for each step to load. A step that cannot be taken is an error.

import { setTimeout } from "node:timers/promises";

const QUIET_MS = 700;

export class Reader {
  /** @type {Set<string>} The URLs of the GET requests that succeeded. */
  received = new Set();
  #lastActivity = 0;

  /** @param {import("playwright-core").Page} page */
  constructor(page) {
    this.page = page;
    page.context().on("request", () => this.#noteActivity());
    page.context().on("response", (response) => {
      this.#noteActivity();
      const [url] = response.url().split("#");
      if (response.request().method() === "GET" && response.status() < 400 && url.startsWith("http")) {
        this.received.add(url);
      }
    });
  }

  #noteActivity() {
    this.#lastActivity = Date.now();
  }

  /** Waits until the page has stopped asking for things. */
  async rest() {
    this.#noteActivity();
    while (Date.now() - this.#lastActivity < QUIET_MS) await setTimeout(100);
    await this.page.waitForLoadState();
  }

  /** @param {string} path */
  async open(path) {
    await this.page.goto(path);
    await this.rest();
  }

  /** @param {string} selector */
  find(selector) {
    return this.page.locator(selector).filter({ visible: true }).first();
  }

  /** @param {string} selector */
  async click(selector) {
    await this.find(selector).click();
    await this.rest();
  }

  /** @param {string} text of the link */
  async follow(text) {
    await this.click(`a:has-text("${text}")`);
  }

  /**
   * @param {string} selector
   * @param {string} text
   */
  async type(selector, text) {
    await this.click(selector);
    await this.page.keyboard.type(text, { delay: 80 });
    await this.rest();
  }

  /**
   * Scrolls to a picture and waits until it has loaded.
   * @param {string} selector
   */
  async see(selector) {
    const picture = this.find(selector);
    await picture.scrollIntoViewIfNeeded();
    await picture.evaluate((/** @type {HTMLImageElement} */ image) => image.decode());
  }

  /**
   * Zooms in on a picture or map, and looks around after each step.
   * @param {string} viewer
   * @param {string} zoomButton
   * @param {number} steps
   */
  async zoomAndPan(viewer, zoomButton, steps) {
    for (let step = 0; step < steps; step++) {
      await this.find(viewer).hover();
      await this.click(zoomButton);
      await this.#drag(viewer, step % 2 ? -400 : 400, 0);
      await this.#drag(viewer, 0, step % 2 ? -250 : 250);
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
    await this.rest();
  }
}
