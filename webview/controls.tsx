// The only file that imports the toolkit, which is no longer maintained and will one day be replaced.
import {
  provideVSCodeDesignSystem,
  vsCodeButton,
  vsCodeDropdown,
  vsCodeOption,
  vsCodeTextField,
} from "@vscode/webview-ui-toolkit";
import { type ComponentChildren, h, type VNode } from "preact";
import { boot } from "./host.ts";

type Props = Record<string, unknown>;

provideVSCodeDesignSystem().register(vsCodeButton(), vsCodeDropdown(), vsCodeOption(), vsCodeTextField());

interface ButtonProps {
  appearance?: "primary" | "secondary";
  title?: string;
  disabled?: boolean;
  onClick(this: void): void;
  children: ComponentChildren;
}

export function Button({ appearance = "primary", disabled, onClick, ...rest }: ButtonProps): VNode {
  // The second half of a double click would repeat the action, or land on whatever has taken the button's place.
  const click = ({ detail }: MouseEvent): unknown => disabled || detail > 1 || onClick();
  return h<Props>("vscode-button", { appearance, disabled, onClick: click, ...rest });
}

/** Shows its children only in the editor. A saved report shows `otherwise` instead. */
export function InEditor(props: { children: ComponentChildren; otherwise?: ComponentChildren }): ComponentChildren {
  return boot.isReport ? props.otherwise : props.children;
}

/** A codicon, by its name. */
export function Icon({ name, spin }: { name: string; spin?: boolean }): VNode {
  return <span class={`codicon codicon-${name}${spin ? " codicon-modifier-spin" : ""}`} aria-hidden="true" />;
}

interface IconButtonProps {
  icon: string;
  /** The accessible name, and the tooltip unless there is a `title`. */
  label: string;
  title?: string;
  class?: string;
  disabled?: boolean;
  expanded?: boolean;
  pressed?: boolean;
  onClick(this: void): void;
}

/** This uses a plain button, because every row has several and each of the toolkit's has its own shadow DOM. */
export function IconButton({ icon, label, title = label, class: extra = "", ...props }: IconButtonProps): VNode {
  return (
    <button
      type="button"
      class={`icon-button ${extra}`}
      aria-label={label}
      aria-expanded={props.expanded}
      aria-pressed={props.pressed}
      title={title}
      disabled={props.disabled}
      onClick={() => props.onClick()}
    >
      <Icon name={icon} />
    </button>
  );
}

export function LinkButton({ onClick, ...rest }: Omit<ButtonProps, "appearance">): VNode {
  return <button type="button" class="link-button" onClick={() => onClick()} {...rest} />;
}

interface TextFieldProps {
  /** The accessible name and the placeholder. */
  label: string;
  value: string;
  autofocus?: boolean;
  onInput(this: void, value: string): void;
  onEnter?(this: void): void;
  onEscape?(this: void): void;
}

export function TextField({ label, value, autofocus, onInput, onEnter, onEscape }: TextFieldProps): VNode {
  return h<Props>(
    "vscode-text-field",
    {
      value,
      autofocus,
      placeholder: label,
      onInput: (event: Event) => onInput((event.currentTarget as HTMLInputElement).value),
      onKeyDown: (event: KeyboardEvent) => {
        if (isComposing(event)) return;
        if (event.key === "Enter") onEnter?.();
        if (event.key === "Escape") onEscape?.();
      },
    },
    <span class="visually-hidden">{label}</span>,
  );
}

interface DropdownProps<Value extends string> {
  label: string;
  value: Value;
  options: readonly { value: Value; label: string }[];
  onChange(this: void, value: Value): void;
}

export function Dropdown<Value extends string>({ label, value, options, onChange }: DropdownProps<Value>): VNode {
  return h<Props>(
    "vscode-dropdown",
    {
      "aria-label": label,
      value,
      onChange: (event: Event) => onChange((event.currentTarget as HTMLSelectElement).value as Value),
    },
    options.map((option) =>
      h("vscode-option", { key: option.value, value: option.value, selected: option.value === value }, option.label),
    ),
  );
}

/** Whether the key belongs to an input method. Some of them end the composition first and leave only the code 229. */
export function isComposing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === 229;
}

/**
 * Pass the result as `onKeyDown` around a menu and the button that opens it. Escape then closes the open menu, and does
 * not stop the run.
 */
export function closeOnEscape(isOpen: boolean, close: () => void): (event: KeyboardEvent) => void {
  return (event) => {
    if (!isOpen || event.key !== "Escape" || isComposing(event)) return;
    event.preventDefault();
    (event.currentTarget as Element).querySelector<HTMLElement>("[aria-expanded=true]")?.focus();
    close();
  };
}

/**
 * Pass it as `onClickCapture`. The second click of a double click would hit whatever replaced the first one's target.
 */
export function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail > 1) event.stopPropagation();
}
