/** What mends a model's failure. The panel offers it as a button. */
export type Fix = "key" | "model" | "billing" | "proxy" | "rate" | "timeout" | "window" | "text-calls" | "check";
