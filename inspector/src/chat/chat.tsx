import "./chat.css";
import { type ReactNode, useState } from "react";
import {
  type ChatMessage,
  toDisplayText,
  toStandardRole,
} from "../../../src/protocol/chat-message.ts";
import { IconButton } from "../ui/controls.tsx";
import { Icon } from "../ui/icon.tsx";
import { TruncatedText } from "../ui/layout.tsx";

interface MessageViewProps {
  readonly message: ChatMessage;
  /** The node that is streaming `message`, if the state does not contain it yet. */
  readonly node?: string | undefined;
}

export function MessageView({ message, node }: MessageViewProps): ReactNode {
  const { text, reasoning, toolCalls, toolName } = message;
  const role = toStandardRole(message.role);
  const heading = role === "tool" ? `${toolName ?? "tool"} returned` : role;
  return (
    <article className="message" data-role={role}>
      <header>{node ? `${heading} · ${node}` : heading}</header>
      {reasoning && (
        <details>
          <summary>Reasoning</summary>
          <p>{reasoning}</p>
        </details>
      )}
      {text && (
        <p>
          <TruncatedText text={text} maxLength={role === "tool" ? 400 : 20_000} />
        </p>
      )}
      {toolCalls.map(({ name, args }, index) => (
        <div className="tool-call" key={index}>
          <Icon name="tool" />
          <span>
            <strong>{name}</strong> <TruncatedText text={toDisplayText(args)} />
          </span>
        </div>
      ))}
    </article>
  );
}

interface ChatInputProps {
  readonly disabled: boolean;
  /** Resolves to whether the server accepted the message. If not, the input retains its text. */
  onSend(text: string): Promise<boolean>;
}

export function ChatInput({ disabled, onSend }: ChatInputProps): ReactNode {
  const [text, setText] = useState("");
  const canSend = !disabled && text.trim() !== "";
  const sendMessage = async (): Promise<void> => {
    if (!canSend || !(await onSend(text))) return;
    // Preserves what the user typed during the request.
    setText((current) => (current.startsWith(text) ? current.slice(text.length) : current));
  };
  return (
    <div className="chat-input">
      <textarea
        aria-label="Message"
        placeholder="Write a message…"
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          sendMessage();
        }}
      />
      <IconButton
        label="Send"
        icon="send"
        variant="primary"
        disabled={!canSend}
        onClick={sendMessage}
      />
    </div>
  );
}
