import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { NextRequestInfo, WindowBlock } from "../../src/protocol.ts";
import { Dropdown, IconButton, ignoreSecondClick, LinkButton } from "../controls.tsx";
import { formatTokens, nameState } from "../format.ts";
import { post } from "../host.ts";
import { showMessage } from "../navigation.ts";
import { useObservable } from "../observable.ts";
import { CompareButton } from "./breakdowns.tsx";
import * as data from "./data.ts";
import { usePersisted } from "./persisted.ts";
import { findPage, PAGE_SIZE, Pager } from "./table.tsx";
import { WindowMap } from "./window-map.tsx";

/** The messages of the next request, as a map and as a list with what can be done to each. */
export function Blocks({ next, readOnly }: { next: NextRequestInfo; readOnly: boolean }): VNode | null {
  const { prefixTokens, scale } = next;
  const raw = useObservable(data.blocks);
  const blocks = useMemo(() => raw.map((block) => ({ ...block, tokens: block.tokens * scale })), [raw, scale]);
  const [order, setOrder] = usePersisted<"sent" | "size">("order", "sent");
  const [requestedPage, setPage] = usePersisted("page", 0, data.overview.value?.id);
  const [chosen, setChosen] = useState<number>();
  const listed = useMemo(
    () => (order === "size" ? blocks.toSorted((a, b) => b.tokens - a.tokens) : blocks),
    [blocks, order],
  );
  if (blocks.length === 0) return null;

  const { page, from, to } = findPage(requestedPage, listed.length);
  const choose = (id: number): void => {
    setChosen(id);
    setPage(Math.floor(listed.findIndex((block) => block.id === id) / PAGE_SIZE));
  };
  const orders = [
    { value: "sent", label: l10n.t("In order") },
    { value: "size", label: l10n.t("Largest first") },
  ] as const;
  const reorder = (chosenOrder: typeof order): void => {
    setOrder(chosenOrder);
    setPage(0);
  };
  return (
    <>
      <h3>{l10n.t("Messages")}</h3>
      <WindowMap blocks={blocks} prefixTokens={prefixTokens} chosen={chosen} onChoose={choose} />
      <div class="dash-bar dash-group">
        <Dropdown label={l10n.t("Order")} value={order} options={orders} onChange={reorder} />
        <Pager page={page} count={listed.length} onPage={setPage} />
      </div>
      <ul class="dash-blocks" aria-label={l10n.t("Messages in the next request")} onClickCapture={ignoreSecondClick}>
        {listed.slice(from, to).map((block) => (
          <BlockRow key={block.id} block={block} isChosen={block.id === chosen} readOnly={readOnly} />
        ))}
      </ul>
    </>
  );
}

function BlockRow({ block, isChosen, readOnly }: { block: WindowBlock; isChosen: boolean; readOnly: boolean }): VNode {
  const { id, label, kind, state, tokens, canExclude, isDue } = block;
  const isMessage = kind === "message";
  const canChange = !readOnly && (isMessage || kind === "file");
  const canRestore = (state === "folded" && !isDue) || state === "excluded";
  return (
    <li class={isChosen ? "chosen" : undefined}>
      <span class={`dash-swatch dash-fill ${state}`} />
      {kind === "coming" ? (
        <span class="dash-line">{label}</span>
      ) : (
        <LinkButton title={label} onClick={() => showMessage(id)}>
          {label}
        </LinkButton>
      )}
      <span class="dash-size muted">{`${isDue ? l10n.t("about to fold") : nameState(state)} · ${formatTokens(tokens)}`}</span>
      <span class="dash-actions">
        {isMessage && (state === "trimmed" || (state === "folded" && !isDue)) && (
          <CompareButton id={id} label={label} />
        )}
        {canChange && canRestore && <MarkButton action="restore" id={id} label={label} />}
        {canChange && canExclude && <MarkButton action="exclude" id={id} label={label} />}
        {canChange && isMessage && (
          <IconButton
            icon="fold-up"
            label={l10n.t("Fold up to: {0}", label)}
            title={l10n.t("Fold up to here")}
            onClick={() => post({ type: "dashboard/fold", upTo: id })}
          />
        )}
        {canChange && <MarkButton action={state === "pinned" ? "unpin" : "pin"} id={id} label={label} />}
      </span>
    </li>
  );
}

interface MarkButtonProps {
  action: "pin" | "unpin" | "exclude" | "restore";
  id: number;
  label: string;
}

export function MarkButton({ action, id, label }: MarkButtonProps): VNode {
  const { icon, title } = {
    pin: { icon: "pin", title: l10n.t("Pin") },
    unpin: { icon: "pinned", title: l10n.t("Unpin") },
    exclude: { icon: "eye-closed", title: l10n.t("Exclude") },
    restore: { icon: "discard", title: l10n.t("Restore") },
  }[action];
  const mark = (): void => post({ type: "dashboard/mark", action, id });
  return <IconButton icon={icon} label={`${title}: ${label}`} title={title} onClick={mark} />;
}
