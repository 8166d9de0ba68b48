import { Anchor, Group, Stack, Text } from "@mantine/core";
import { IconAlertCircle, IconAlertTriangle } from "@tabler/icons-react";

import type { Schemas } from "../../api/client";
import { FixButton, type Focus } from "../editing";

type Props = { problems: Schemas["ModelProblem"][]; filename: string; onPick: (focus: Focus) => void };

export function Problems({ problems, filename, onPick }: Props) {
  return (
    <Stack gap={6} component="ul" p={0} m={0} aria-label="Problems">
      {problems.map((problem, index) => {
        const { file, severity, element, message, path } = problem;
        const Icon = severity === "error" ? IconAlertCircle : IconAlertTriangle;
        return (
          <Group key={index} component="li" gap={8} wrap="nowrap" align="flex-start">
            <Icon
              size={16}
              style={{ flex: "none", marginTop: 2 }}
              color={`var(--mantine-color-${severity === "error" ? "red" : "yellow"}-text)`}
              role="img"
              aria-label={severity}
            />
            <Text component="div" size="sm" style={{ overflowWrap: "anywhere" }}>
              {file !== filename && `${file}: `}
              {message}{" "}
              {element && file === filename && (
                <Anchor component="button" type="button" inherit onClick={() => onPick({ element, message })}>
                  {path.length ? "Show the path" : "Show"}
                </Anchor>
              )}
              {file === filename && !problem.model && <FixButton problem={problem} />}
            </Text>
          </Group>
        );
      })}
    </Stack>
  );
}
