import { Table, TagsInput, Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { modals } from "@mantine/modals";
import { IconUsers } from "@tabler/icons-react";

import { api, type Page, type Schemas } from "../../api/client";
import { useAction, useGet } from "../../api/queries";
import { type Role, useSession, useUser } from "../../api/session";
import { confirm, Empty, Loaded, plural, Section } from "../../ui";
import { Actions, AddButton, RolesInput, RowButton, Rows, SavingForm, Tags } from "./parts";

type Group = Schemas["Group"];

const pathOf = (name: string) => `/groups/${encodeURIComponent(name)}`;

export function Groups() {
  const admin = useUser().may("MANAGE_PEOPLE");
  const sso = !!useSession().data?.sso_label;
  const groups = useGet<Page<Group>>("people", "/groups");
  const remove = useAction((name: string) => api.delete(pathOf(name)), { refresh: ["people"] });
  const taken = groups.data?.results.map(({ name }) => name) ?? [];
  const edit = (group?: Group) =>
    modals.open({
      title: group ? `Edit ${group.name}` : "Add a group",
      size: "lg",
      closeOnClickOutside: false,
      children: <GroupForm group={group} sso={sso} taken={taken} />,
    });
  const askToRemove = ({ name, members }: Group) =>
    confirm({
      title: `Remove the group ${name}?`,
      consequence: `${plural(members.length, "member")} will no longer see the tasks that are open to it. Models that name it are not changed.`,
      action: "Remove",
      onConfirm: () => remove.mutate(name),
    });
  const add = admin && <AddButton onClick={() => edit()}>Add a group</AddButton>;
  return (
    <Section
      title="Groups"
      note="A task that names a candidate group is open to each of its members."
      flush
      actions={add}
    >
      <Loaded query={groups} rows={4}>
        {({ results }) =>
          results.length === 0 ? (
            <Empty icon={IconUsers} title="No groups yet">
              Add one for each team that your models name, such as finance.
            </Empty>
          ) : (
            <Rows headings={["Group", "Members", ...(sso ? ["Provider's claim"] : []), ""]}>
              {results.map((group) => (
                <Table.Tr key={group.name}>
                  <Table.Td>
                    <Text size="sm" fw={540}>
                      {group.name}
                    </Text>
                    <Text size="xs" c="dimmed">
                      {group.description}
                    </Text>
                  </Table.Td>
                  <Table.Td c="dimmed">{group.members.length ? <Tags names={group.members} /> : "Nobody"}</Table.Td>
                  {sso && (
                    <Table.Td>
                      {group.claim && [group.claim, group.roles.join(", ")].filter(Boolean).join(" gives ")}
                    </Table.Td>
                  )}
                  <Actions>
                    {admin && (
                      <RowButton of={group.name} onClick={() => edit(group)}>
                        Edit
                      </RowButton>
                    )}
                    {admin && (
                      <RowButton of={group.name} danger onClick={() => askToRemove(group)}>
                        Remove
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

function GroupForm({ group, sso, taken }: { group?: Group; sso: boolean; taken: string[] }) {
  const users = useGet<Page<Schemas["User"]>>("people", "/users", { limit: 500 }).data?.results ?? [];
  const form = useForm({
    initialValues: group ?? { name: "", description: "", claim: "", roles: [] as Role[], members: [] as string[] },
  });
  const saving = useAction(
    async () => {
      const name = form.values.name.trim();
      if (!group && taken.includes(name)) throw new Error(`The group ${name} exists already.`);
      const { description, claim, roles, members } = form.values;
      await api.put(pathOf(name), { description, claim, roles, members });
    },
    { refresh: ["people"], quiet: true, onSuccess: () => modals.closeAll() },
  );
  return (
    <SavingForm saving={saving} action={group ? "Save" : "Add the group"}>
      <TextInput
        label="Name"
        placeholder="As models spell it"
        required
        disabled={!!group}
        data-autofocus
        {...form.getInputProps("name")}
      />
      <TextInput label="Description" {...form.getInputProps("description")} />
      <TagsInput
        label="Members"
        placeholder="Pick a user"
        limit={20}
        data={users.map(({ username }) => username)}
        {...form.getInputProps("members")}
      />
      {sso && (
        <>
          <TextInput
            label="Provider's claim"
            description="Whoever signs in with this value among their groups joins this group."
            {...form.getInputProps("claim")}
          />
          <RolesInput
            label="Roles that come with the claim"
            value={form.values.roles}
            onChange={(roles) => form.setFieldValue("roles", roles)}
          />
        </>
      )}
    </SavingForm>
  );
}
