// What a session is called, where it works and how it stands.
import type { VNode } from "preact";
import { t } from "../language.js";
import type { Session } from "../sdk.js";
import { Marked, Prose } from "../ui/text.js";

export function titleOf({ task, name }: Session): string {
  return task ?? name;
}

export function Place({ session: { agent, repo, branch, folder, task, name } }: { session: Session }): VNode {
  // The name is the repo, then what its source calls it, such as a chat's name, and then the task.
  const where = task ? name.replace(`: ${task}`, "") : (repo ?? folder?.split("/").at(-1));
  return (
    <span class="place">
      <span class="tag">
        <Marked text={agent} />
      </span>{" "}
      <Prose text={[where, branch].filter(Boolean).join(" · ")} />
    </span>
  );
}

function standingOf({ state, stopping, lastTurn }: Session): [kind: string, words: string] {
  if (stopping) return ["working", t("Stopping…", "停止しています…")];
  if (state === "waiting") return ["waiting", t("Needs you", "確認待ち")];
  if (state === "working") return ["working", t("Working…", "作業中…")];
  if (lastTurn === "failed") return ["failed", t("Failed", "失敗")];
  if (state === "ended") return ["ended", t("Ended", "終了")];
  if (lastTurn === "stopped") return ["stopped", t("Stopped", "停止しました")];
  return lastTurn ? ["finished", t("Finished", "完了")] : ["idle", t("Ready", "待機中")];
}

export function Standing({ session }: { session: Session }): VNode {
  const [kind, words] = standingOf(session);
  return <span class={`state is-${kind}`}>{words}</span>;
}
