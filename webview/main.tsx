import "@vscode/codicons/dist/codicon.css";
import "./styles/base.css";
import * as l10n from "@vscode/l10n";
import { render } from "preact";
import { App } from "./app.tsx";
import { boot, post } from "./host.ts";
import { followTheme } from "./text/highlight.ts";

l10n.config({ contents: boot.bundle });
render(<App />, document.querySelector("#app") as HTMLElement);
post({ type: "ready" });
followTheme();

const reportFocus = (): void => post({ type: "focus", isFocused: document.hasFocus() });
window.addEventListener("focus", reportFocus);
window.addEventListener("blur", reportFocus);
reportFocus();
