import { Anchor } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";

import { useUser } from "../api/session";

type Subject =
  | { kind: string; key: string; version?: number; hash?: string; rule?: number }
  | { model: string }
  | { gate_rule: string };

/** Leads to the cases that something touched. It shows nothing to someone who sees only their own cases. */
export function RecallLink({ of, label, children = "Recall" }: { of: Subject; label?: string; children?: ReactNode }) {
  if (!useUser().may("READ_ALL_CASES")) return null;
  const given = Object.entries(of).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return (
    <Anchor
      component={Link}
      to={`/recall?${new URLSearchParams(given)}`}
      size="xs"
      aria-label={label}
      underline="always"
    >
      {children}
    </Anchor>
  );
}
