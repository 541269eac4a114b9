import "./run.css";
import type { ReactNode } from "react";
import { filterJsonObjects, normalizeChatMessage } from "../../../src/protocol/chat-message.ts";
import { useResource } from "../api/hooks.ts";
import { MessageView } from "../chat/chat.tsx";
import { findMessagesKey } from "../form/json-schema.ts";
import { useSession } from "../session/session.ts";
import type { StreamedMessage } from "../session/streamed-message.ts";
import { fetchHeadState } from "../session/thread.ts";
import { EmptyState, ErrorAlert, LoadingState } from "../ui/feedback.tsx";
import { StatusIcon } from "../ui/icon.tsx";
import { PagedList, Section } from "../ui/layout.tsx";
import { ValueTree } from "../value/value-tree.tsx";
import { Composer } from "./composer.tsx";
import { InterruptList } from "./interrupts.tsx";

export function RunPanel(): ReactNode {
  const { id, summary, isBusy, rootTimeline, activity } = useSession().thread;
  return (
    <>
      {/* Anchored at the bottom, so that it stays scrolled to the end while text streams in. */}
      <div className="scroll anchor-bottom" key={id}>
        <div>
          <RunOutput />
          <div className="run-alerts">
            {!isBusy && rootTimeline.isLatestBranch && <ErrorAlert error={summary?.error} />}
            <InterruptList lastStep={rootTimeline.steps.at(-1)} />
            <ErrorAlert error={activity.resumeError} />
          </div>
        </div>
      </div>
      <Composer />
    </>
  );
}

/** Renders the branch's latest state, as a transcript if it has messages, and the streamed output. */
function RunOutput(): ReactNode {
  const { schemas, thread } = useSession();
  const { id, isBusy, activity } = thread;
  const { branch, isLatestBranch } = thread.rootTimeline;
  const head = branch.at(-1);
  const headState = useResource(head && id, () => fetchHeadState(thread), {
    version: `${head?.checkpoint.checkpoint_id} ${isBusy} ${thread.summary?.updated_at}`,
  });
  const messagesKey = findMessagesKey(schemas.state_schema);
  if (!head) {
    const instruction = messagesKey ? "Send a message" : "Enter an input";
    return !id && <EmptyState title="New thread">{instruction} to run the graph.</EmptyState>;
  }
  if (!headState.data) return <LoadingState resource={headState} />;

  const { checkpoint, values } = headState.data;
  const savedMessages = messagesKey ? filterJsonObjects(values[messagesKey]) : [];
  const isUnsaved = ({ id, checkpointId }: StreamedMessage): boolean =>
    (checkpointId === undefined ? isBusy : checkpointId >= (checkpoint.checkpoint_id ?? "")) &&
    !savedMessages.some((message) => id && message.id === id);
  const streamedMessages = [...(isLatestBranch ? activity.messages : [])].filter(
    ([, message]) => !messagesKey || isUnsaved(message),
  );
  return (
    <>
      {!messagesKey && (
        <Section title="State">
          <ValueTree value={values} />
        </Section>
      )}
      <div className="transcript" role="log" aria-label="Messages">
        <PagedList items={savedMessages} fromEnd>
          {(message, index) => <MessageView key={index} message={normalizeChatMessage(message)} />}
        </PagedList>
        <PagedList items={streamedMessages} fromEnd>
          {([key, message]) => <MessageView key={key} message={message} node={message.node} />}
        </PagedList>
        {[...(isBusy ? activity.runningTools : [])].map(([toolCallId, toolName]) => (
          <div className="running-tool" key={String(toolCallId)}>
            <StatusIcon status="running" /> Calling {toolName}
          </div>
        ))}
      </div>
      {isLatestBranch && activity.customEvents.length > 0 && (
        <Section title="Custom events">
          <PagedList items={activity.customEvents} pageSize={5} fromEnd>
            {(event, index) => <ValueTree key={index} value={event} />}
          </PagedList>
        </Section>
      )}
    </>
  );
}
