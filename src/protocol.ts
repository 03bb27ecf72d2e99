// The typed messages between the host and the panel. The host owns the data; the panel owns only view state.
import type { ChatAction, ChatUpdate } from "./protocol/chat.ts";
import type { DashboardAction, DashboardUpdate } from "./protocol/dashboard.ts";

export type * from "./protocol/chat.ts";
export * from "./protocol/dashboard.ts";
export type * from "./protocol/rights.ts";

export type ToPanel = ChatUpdate | DashboardUpdate;
export type ToHost = ChatAction | DashboardAction;
