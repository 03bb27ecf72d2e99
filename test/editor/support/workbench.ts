import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import type { TestContext } from "vitest";
import type { RemoteControl } from "./remote-control.ts";

const THEMES = {
  dark: { id: "Dark Modern", className: "vs-dark" },
  light: { id: "Light Modern", className: "vs" },
  monokai: { id: "Monokai", className: "vscode-theme-monokai-themes-monokai-color-theme-json" },
  "high-contrast": { id: "Default High Contrast", className: "hc-black" },
};

/** Retries until `check` stops throwing, with patience enough for a loaded machine. Unlike `vi.waitFor`, it works in a benchmark too. */
export async function eventually<Result>(check: () => Result | Promise<Result>) {
  for (const deadline = Date.now() + 90_000; ; await sleep(100)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

const literally = (text: string) => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");

/** What a user does in the editor's own interface. */
export class Workbench {
  page!: Page;
  remote!: RemoteControl;

  /** The side panel, as long as it is the first webview opened. */
  get panel() {
    return this.page.locator("iframe.webview").first().contentFrame().frameLocator("#active-frame");
  }

  /** The webview opened last, such as the panel in an editor tab. */
  get lastWebview() {
    return this.page.locator("iframe.webview").last().contentFrame().frameLocator("#active-frame");
  }

  /** A button of the side panel. */
  readonly button = (name: string | RegExp) => this.panel.getByRole("button", { name, exact: true });
  readonly messageBox = () => this.panel.getByRole("textbox", { name: "Message", exact: true });

  /** The palette, a quick pick or an input box. */
  get quickInput() {
    return this.page.locator(".quick-input-widget");
  }

  notification(text: string | RegExp) {
    return this.page.locator(".notification-list-item", { hasText: text }).first();
  }

  protected async waitForLoad(load: () => Promise<unknown>) {
    await Promise.all([this.remote.waitForStart(), load()]);
    await this.page.locator('.activitybar [aria-label^="Tokenfold"]').first().waitFor();
  }

  /** Runs a command from the palette by its full title, such as "Tokenfold: Run Agent". */
  async runCommand(title: string) {
    const row = this.quickInput.locator(".monaco-list-row .label-name").getByText(title, { exact: true }).first();
    // The palette lists what was registered when it opened, so a late command needs another look.
    // A webview that takes the focus as it loads closes the palette, at any step.
    await eventually(async () => {
      if (!(await this.quickInput.isVisible())) await this.page.locator(".command-center-center").click();
      await this.quickInput.locator("input[type=text]").fill(`>${title}`, { timeout: 5000 });
      await row.waitFor({ timeout: 5000 }).catch(async (error) => {
        await this.page.keyboard.press("Escape");
        throw error;
      });
      await this.#click(".label-name", new RegExp(`^${literally(title)}$`));
    });
  }

  /** Answers the input box whose title or prompt holds `prompt`. */
  async answer(prompt: string | RegExp, text: string) {
    const input = this.quickInput.filter({ hasText: prompt }).locator("input:not([type=checkbox])");
    await input.fill(text);
    await input.press("Enter");
  }

  /** Chooses the quick pick's item that holds `text`. */
  async pick(text: string | RegExp) {
    const pattern = typeof text === "string" ? new RegExp(literally(text)) : text;
    await eventually(() => this.#click(".quick-input-list-entry", pattern));
  }

  /** The list reuses its elements for other items, so finding a row and clicking it must be one step. */
  async #click(part: string, pattern: RegExp) {
    const clickMatch = (widget: Element, [selector, wanted]: readonly [string, RegExp]) => {
      const rows = widget.querySelectorAll<HTMLElement>(`.monaco-list-row ${selector}`);
      const row = [...rows].find((each) => each.checkVisibility() && wanted.test(each.textContent));
      if (!row) throw new Error(`No item matches ${wanted}.`);
      row.click();
    };
    await this.quickInput.evaluate(clickMatch, [part, pattern] as const);
  }

  /** The panel may load late and then takes the focus, which would close whatever was opened next. */
  async startConversation() {
    await this.remote.execute("tokenfold.newConversation");
    await this.panel.locator(".welcome").waitFor();
    await this.panel.locator("textarea:focus").waitFor();
  }

  async runAgent(task: string) {
    // The command lasts as long as the run, which may outlive the window.
    this.remote.execute("tokenfold.runAgent").catch(() => {});
    await this.answer("What should the agent do?", task);
  }

  /** `path` starts at the first folder. */
  async openFile(path: string) {
    await this.remote.execute("test.openFile", path);
    await this.page.locator(`.monaco-editor.focused[data-uri$="${path}"]`).waitFor();
  }

  /** Unsaved changes are dropped. */
  async closeEditors() {
    await this.remote.execute("test.closeEditors");
  }

  async setTheme(theme: keyof typeof THEMES) {
    const { id, className } = THEMES[theme];
    await this.remote.execute("test.updateSetting", "workbench.colorTheme", id, "Global");
    await this.page.locator(`.monaco-workbench.${className}`).waitFor();
  }

  /** Drags the side bar's edge. */
  async setPanelWidth(width: number) {
    const box = await this.page.locator(".part.sidebar").boundingBox();
    if (!box) throw new Error("The side bar is closed.");
    const y = box.y + box.height / 2;
    await this.page.mouse.move(box.x + box.width, y);
    await this.page.mouse.down();
    await this.page.mouse.move(box.x + width, y, { steps: 4 });
    await this.page.mouse.up();
  }

  /** Reloads the window, which also restarts the extension host. */
  async reload() {
    await this.waitForLoad(() => this.runCommand("Developer: Reload Window"));
  }

  /** Writes test-results/<name>.png and returns its path. */
  async screenshot(name: string, area: "window" | "panel" = "window") {
    const path = `test-results/${name}.png`;
    await (area === "panel" ? this.page.locator(".part.sidebar") : this.page).screenshot({ path });
    return path;
  }
}

/** For `afterEach`: leaves a picture of a failed test in test-results. */
export async function pictureFailure(workbench: Workbench | undefined, task: TestContext["task"]) {
  if (task.result?.state === "fail") await workbench?.screenshot(`failed-${task.name.replaceAll(/\W+/g, "-")}`);
}
