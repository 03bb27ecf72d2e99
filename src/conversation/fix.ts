/** The action that would fix a failed model call. The editor offers it as a button. */
export type Fix =
  | "key"
  | "model"
  | "billing"
  | "proxy"
  | "rate"
  | "timeout"
  | "window"
  | "prices"
  | "effort"
  | "text-calls"
  | "check";
