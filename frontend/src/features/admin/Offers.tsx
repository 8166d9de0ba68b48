import { Autocomplete, NativeSelect, Table, Text } from "@mantine/core";
import { useForm } from "@mantine/form";
import { modals } from "@mantine/modals";
import { IconShare } from "@tabler/icons-react";

import { api, type Page, type Schemas } from "../../api/client";
import { useAction, useGet } from "../../api/queries";
import { useUser } from "../../api/session";
import { WORKSPACE } from "../../api/workspace";
import { confirm, Empty, humanize, Loaded, Section, Time } from "../../ui";
import { Actions, AddButton, RowButton, Rows, SavingForm } from "./parts";

type Offer = Schemas["Offer"];

const EFFECTS: Record<string, string> = {
  process: "It runs as a case here, with your people. The caller gets its variables when it ends.",
  decision: "The caller runs your latest version, and its records hold the whole file.",
  connection: "The caller can send it any request, with your secret and without your approvals.",
};

export function Offers() {
  const manages = useUser().may("MAKE_OFFERS");
  const offers = useGet<Page<Offer>>("models", "/offers");
  const withdrawing = useAction((offer: Offer) => api.delete(`/offers/${offer.id}`), { refresh: ["models"] });
  const withdraw = (offer: Offer) =>
    confirm({
      title: `Withdraw ${offer.key} from ${offer.to}?`,
      consequence: "Their models that use it can no longer start, and their running cases can no longer call it.",
      action: "Withdraw",
      onConfirm: () => withdrawing.mutate(offer),
    });
  const add = () => modals.open({ title: "Offer to another workspace", children: <NewOffer /> });
  return (
    <Section
      title="Offers"
      note="Another workspace may call what you offer it, but not change it or read its secret."
      flush
      actions={manages && <AddButton onClick={add}>Make an offer</AddButton>}
    >
      <Loaded query={offers} rows={2}>
        {({ results }) =>
          results.length === 0 ? (
            <Empty icon={IconShare} title="Nothing is offered to or by this workspace" />
          ) : (
            <Rows headings={["Model", "From", "To", "Since", ""]}>
              {results.map((offer) => (
                <Table.Tr key={offer.id}>
                  <Table.Td>
                    {humanize(offer.kind)} {offer.key}
                  </Table.Td>
                  <Table.Td>{offer.workspace}</Table.Td>
                  <Table.Td>{offer.to}</Table.Td>
                  <Table.Td c="dimmed">
                    <Time value={offer.at} />
                  </Table.Td>
                  <Actions>
                    {manages && offer.workspace === WORKSPACE && (
                      <RowButton of={offer.key} danger onClick={() => withdraw(offer)}>
                        Withdraw
                      </RowButton>
                    )}
                  </Actions>
                </Table.Tr>
              ))}
            </Rows>
          )
        }
      </Loaded>
    </Section>
  );
}

function NewOffer() {
  const published = useGet<Page<Schemas["Version"]>>("models", "/definitions").data?.results ?? [];
  const others = useUser().workspaces.filter((name) => name !== WORKSPACE);
  const form = useForm({ initialValues: { model: "", to: "" } });
  const [kind = "", key] = form.values.model.split(/:(.*)/s);
  const saving = useAction(() => api.post("/offers", { kind, key, to: form.values.to }), {
    done: useUser().signOff ? "The offer is proposed, and waits for a modeler's sign-off" : undefined,
    refresh: ["models"],
    quiet: true,
    onSuccess: () => modals.closeAll(),
  });
  const options = published
    .filter((each) => each.kind in EFFECTS)
    .map((each) => ({ value: `${each.kind}:${each.key}`, label: `${humanize(each.kind)}: ${each.name || each.key}` }));
  return (
    <SavingForm saving={saving} action="Offer it">
      <NativeSelect
        label="Model"
        required
        data={[{ value: "", label: "" }, ...options]}
        {...form.getInputProps("model")}
      />
      <Autocomplete label="To the workspace" required data={others} {...form.getInputProps("to")} />
      <Text size="sm" c="dimmed">
        {EFFECTS[kind]}
      </Text>
    </SavingForm>
  );
}
