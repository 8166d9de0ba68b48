import { NativeSelect } from "@mantine/core";

import type { Autonomy, Step } from "./types";

type Props = { autonomies: Autonomy[]; steps: Step[]; nameOf: (id: string) => string; tell: (step: Step) => void };

const CHOICES = {
  none: "No reviews yet",
  earned: "It has earned autonomy",
  sampled: "Earned, but this case is a spot check",
  stopped: "Earned, but under full review",
};

/** Play reads no scorecard, so whoever plays says how the agent stands when each task comes up. */
export function TrackRecords({ autonomies, steps, nameOf, tell }: Props) {
  return autonomies.map(({ element, needed }) => {
    const said = steps.findLast(({ track_record }) => track_record === element || track_record === nameOf(element));
    const reviewed = Number(said?.reviewed ?? said?.agreed ?? 0);
    const usual = said?.agreed === needed && reviewed === needed;
    const value = !reviewed
      ? "none"
      : !usual
        ? "other"
        : said.stopped
          ? "stopped"
          : said.sampled
            ? "sampled"
            : "earned";
    const data = Object.entries(CHOICES).map(([value, label]) => ({
      value,
      label,
      disabled: needed === null && value !== "none",
    }));
    if (value === "other")
      data.push({ value, label: `${String(said?.agreed ?? 0)} of ${reviewed} agreed`, disabled: true });
    return (
      <NativeSelect
        key={element}
        size="xs"
        label={`The agent's record at ${nameOf(element)}`}
        description="It holds from the next time that this task comes up."
        data={data}
        value={value}
        onChange={({ currentTarget: { value: chosen } }) =>
          tell({
            track_record: element,
            agreed: chosen === "none" ? 0 : needed,
            ...((chosen === "sampled" || chosen === "stopped") && { [chosen]: true }),
          })
        }
      />
    );
  });
}
