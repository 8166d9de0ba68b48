import { Alert, Button, Code, Stack, Text } from "@mantine/core";

import type { Draft } from "../editing";
import classes from "./ModelPage.module.css";
import { type Offer, useRenames } from "./useRenames";

const MOST_NAMED = 6;

function some(names: string[]): string {
  const more = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

function Places({ places, own }: { places: Offer["uses"]; own: number }) {
  return places.map(({ model, name, labels }) => (
    <li key={model}>
      <b>{model === own ? "This model" : name}:</b> {some(labels)}
    </li>
  ));
}

/** The offer to rename the uses of a variable, a decision, a task or a form that an edit has renamed. */
export function Renames({ draft }: { draft: Draft }) {
  const { offers, accept, dismiss } = useRenames(draft);
  if (!offers.length) return null;
  return (
    <Alert
      component="section"
      role="region"
      className={classes.renames}
      variant="outline"
      title="The old name is still in use"
      withCloseButton
      closeButtonLabel="Leave the uses as they are"
      onClose={dismiss}
    >
      {offers.map((offer) => (
        <Stack key={offer.kind + offer.old} gap={6} mt={4} align="flex-start">
          <Text size="sm">
            <Code>{offer.old}</Code> is now <Code>{offer.new}</Code>.
          </Text>
          <ul>
            <Places places={offer.uses} own={draft.model.id} />
            {offer.scenarios.length > 0 && (
              <li>
                <b>Tests:</b> {some(offer.scenarios)}
              </li>
            )}
          </ul>
          {offer.doubts.length > 0 && (
            <>
              <Text size="sm">Look at these yourself, since there the word may mean something else:</Text>
              <ul>
                <Places places={offer.doubts} own={draft.model.id} />
              </ul>
            </>
          )}
          {offer.clashes.length > 0 && (
            <Text size="sm" c="red">
              <Code>{offer.new}</Code> is already used in {some(offer.clashes)}. Renaming makes the two one variable.
            </Text>
          )}
          {offer.uses.length + offer.scenarios.length > 0 && (
            <Button size="xs" loading={accept.isPending} onClick={() => accept.mutate(offer)}>
              Rename the uses
            </Button>
          )}
        </Stack>
      ))}
    </Alert>
  );
}
