import type { ComponentProps, ReactNode } from "react";
import { Icon, type IconName } from "./icon.tsx";

interface ButtonProps extends ComponentProps<"button"> {
  readonly icon?: IconName;
  readonly variant?: "primary" | "ghost" | "danger";
}

export function Button(props: ButtonProps): ReactNode {
  const { icon, variant, className = "", children, ...attributes } = props;
  return (
    <button type="button" className={`button ${variant ?? ""} ${className}`} {...attributes}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

/** A button without text. `label` is its accessible name and its tooltip. */
export function IconButton(props: ButtonProps & { label: string }): ReactNode {
  const { label, className = "", ...buttonProps } = props;
  return (
    <Button
      variant="ghost"
      className={`square ${className}`}
      aria-label={label}
      title={label}
      {...buttonProps}
    />
  );
}

interface ToggleGroupProps<Value> {
  readonly label: string;
  readonly options: readonly (readonly [value: Value, content: ReactNode])[];
  readonly value: Value;
  readonly variant?: "segments" | "tabs";
  onChange(value: Value): void;
}

/** A row of buttons, exactly one of which is pressed. */
export function ToggleGroup<Value>(props: ToggleGroupProps<Value>): ReactNode {
  const { label, options, value, variant = "segments", onChange } = props;
  return (
    <fieldset className={variant} aria-label={label}>
      {options.map(([option, content]) => (
        <button
          type="button"
          key={String(option)}
          aria-pressed={option === value}
          onClick={() => onChange(option)}
        >
          {content}
        </button>
      ))}
    </fieldset>
  );
}
