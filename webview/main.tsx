import "@vscode/codicons/dist/codicon.css";
import * as l10n from "@vscode/l10n";
import { boot, post } from "./host.ts";

l10n.config({ contents: boot.bundle });
post({ type: "ready" });
