import {
  Alert,
  Badge,
  Checkbox,
  Group,
  PasswordInput,
  SimpleGrid,
  Table,
  TagsInput,
  Text,
  TextInput,
} from "@mantine/core";
import { useForm } from "@mantine/form";
import { modals } from "@mantine/modals";
import { IconSearch } from "@tabler/icons-react";

import { api, ApiError, type Page, type Schemas } from "../../api/client";
import { useAction, useGet, useList } from "../../api/queries";
import { type Role, useUser } from "../../api/session";
import { Empty, ListStates, PersonAvatar, SearchInput, Section, ShownOnce, Time, useUrlState } from "../../ui";
import { UserPasskeys } from "../passkeys";
import { Absence } from "./Absence";
import { Leaving, WAYS } from "./Leaving";
import { Actions, AddButton, faults, RolesInput, RowButton, Rows, SavingForm, Tags } from "./parts";

type User = Schemas["User"];

const pathOf = (username: string) => `/users/${encodeURIComponent(username)}`;

async function showSignInLink(username: string) {
  const { url } = await api.post<{ url: string }>(`${pathOf(username)}/sign-in-link`);
  modals.open({
    title: `Sign-in link for ${username}`,
    children: (
      <ShownOnce value={url}>
        Send this to them. It works once, within 24 hours, and lets them set a password.
      </ShownOnce>
    ),
  });
}

function edit(user?: User) {
  modals.open({
    title: user ? `Edit ${user.username}` : "Add a user",
    size: "lg",
    closeOnClickOutside: false,
    children: <UserForm user={user} />,
  });
}

function leave({ username }: User, way: keyof typeof WAYS) {
  const title = way === "hand on" ? `The tasks of ${username}` : `${WAYS[way].action} ${username}?`;
  modals.open({ title, children: <Leaving username={username} way={way} /> });
}

function showAbsence({ username }: User) {
  modals.open({ title: `Absence of ${username}`, size: "lg", children: <Absence username={username} /> });
}

export function Users() {
  const me = useUser();
  const [url, setUrl] = useUrlState();
  const users = useList<User>("people", "/users", { search: url.search });
  const link = useAction(showSignInLink);
  const activate = useAction((user: User) => api.patch(pathOf(user.username), { is_active: !user.is_active }), {
    refresh: ["people"],
  });
  const manages = me.may("MANAGE_PEOPLE");
  const hasCharge = (user: User) => manages && (!user.shared || me.may("MANAGE_INSTALLATION"));
  return (
    <Section
      title="Users"
      flush
      actions={
        <Group gap="xs">
          <SearchInput label="Search users" size="xs" value={url.search} onSearch={(search) => setUrl({ search })} />
          {manages && <AddButton onClick={() => edit()}>Add a user</AddButton>}
        </Group>
      }
    >
      <ListStates list={users} empty={<Empty icon={IconSearch} title="No user matches" />}>
        <Rows headings={["Person", "Roles", "Groups", "Last signed in", ""]}>
          {users.rows.map((user) => (
            <Table.Tr key={user.username}>
              <Table.Td>
                <Group gap="sm" wrap="nowrap">
                  <PersonAvatar name={user.name || user.username} size={30} />
                  <div style={{ minWidth: 150, overflowWrap: "anywhere" }}>
                    <Text size="sm" fw={540}>
                      {user.name || user.username}
                    </Text>
                    <Text size="xs" c="dimmed">
                      {[
                        user.name && user.username,
                        user.email,
                        user.sso && "single sign-on",
                        user.service && "service account",
                      ]
                        .filter(Boolean)
                        .join(" · ")}
                    </Text>
                  </div>
                </Group>
              </Table.Td>
              <Table.Td>
                {user.is_active ? <Tags names={user.roles} color="indigo" /> : <Badge color="red">Deactivated</Badge>}
              </Table.Td>
              <Table.Td>
                <Tags names={user.groups} />
              </Table.Td>
              <Table.Td c="dimmed">{user.last_login ? <Time value={user.last_login} /> : "Never"}</Table.Td>
              <Actions>
                {manages && user.is_active && (
                  <>
                    <RowButton of={user.username} onClick={() => edit(user)}>
                      Edit
                    </RowButton>
                    {!user.service && (
                      <RowButton of={user.username} onClick={() => showAbsence(user)}>
                        Absence
                      </RowButton>
                    )}
                    {hasCharge(user) && !user.service && (
                      <RowButton of={user.username} onClick={() => link.mutate(user.username)}>
                        Sign-in link
                      </RowButton>
                    )}
                    {user.shared && !user.roles.includes("admin") && user.username !== me.username && (
                      <RowButton of={user.username} danger onClick={() => leave(user, "remove")}>
                        Remove
                      </RowButton>
                    )}
                    {hasCharge(user) && user.username !== me.username && (
                      <RowButton of={user.username} danger onClick={() => leave(user, "deactivate")}>
                        Deactivate
                      </RowButton>
                    )}
                  </>
                )}
                {manages && !user.is_active && (
                  <RowButton of={user.username} onClick={() => leave(user, "hand on")}>
                    Open tasks
                  </RowButton>
                )}
                {hasCharge(user) && !user.is_active && (
                  <RowButton of={user.username} onClick={() => activate.mutate(user)}>
                    Reactivate
                  </RowButton>
                )}
              </Actions>
            </Table.Tr>
          ))}
        </Rows>
      </ListStates>
    </Section>
  );
}

function UserForm({ user }: { user?: User }) {
  const groups = useGet<Page<Schemas["Group"]>>("people", "/groups").data?.results ?? [];
  const form = useForm({
    initialValues: {
      username: user?.username ?? "",
      name: user?.name ?? "",
      email: user?.email ?? "",
      roles: (user?.roles ?? ["participant"]) as Role[],
      groups: user?.groups ?? [],
      password: "",
      service: user?.service ?? false,
      topics: user?.topics ?? [],
      existing: false,
    },
  });
  const saving = useAction(
    () => {
      const { username, service, existing, password, ...others } = form.values;
      const body = { ...others, password: password || undefined };
      return user
        ? api.patch<User>(pathOf(user.username), body)
        : api.post<User>("/users", { ...body, username, service, existing });
    },
    {
      refresh: ["people"],
      quiet: true,
      onSuccess: (saved) => {
        modals.closeAll();
        if (!user && !saved.has_password && !saved.service && !form.values.existing) link.mutate(saved.username);
      },
    },
  );
  const link = useAction(showSignInLink);
  const input = (field: string) => ({ ...form.getInputProps(field), error: faults(saving)[field] });
  const { service, existing } = form.values;
  const known = existing || (saving.error instanceof ApiError && saving.error.problem.existing === true);
  const locked = !useUser().may("MANAGE_INSTALLATION") && !!user?.shared;
  return (
    <SavingForm
      saving={saving}
      action={user ? "Save" : "Add the user"}
      fields={["username", "name", "email", "password"]}
    >
      {user?.sso && (
        <Text size="sm" c="dimmed">
          The identity provider sets these again each time this person signs in. To change their roles for good, change
          their groups' roles.
        </Text>
      )}
      <SimpleGrid cols={{ base: 1, xs: 2 }} verticalSpacing="sm">
        <TextInput
          label="User name"
          placeholder="As models and records spell it"
          required
          disabled={!!user}
          data-autofocus
          autoComplete="off"
          {...input("username")}
        />
        <TextInput label="Full name" disabled={locked || existing} {...input("name")} />
        <TextInput
          label="Email"
          disabled={locked || existing}
          type="email"
          placeholder="For mail about tasks"
          {...input("email")}
        />
        {!(user?.sso || service || locked || existing) && (
          <PasswordInput
            label={user ? "New password" : "Password"}
            placeholder={user ? "Leave empty to keep it" : "Leave empty to get a link"}
            autoComplete="new-password"
            {...input("password")}
          />
        )}
      </SimpleGrid>
      <TagsInput
        label="Groups"
        placeholder="Pick or type a group"
        data={groups.map(({ name }) => name)}
        {...form.getInputProps("groups")}
      />
      {!user && (
        <Checkbox
          label="A service account"
          description="For a program. It cannot sign in or approve."
          {...form.getInputProps("service", { type: "checkbox" })}
        />
      )}
      {service && (
        <TagsInput
          label="Topics"
          description="Of the jobs that it may lease. With none, any."
          {...form.getInputProps("topics")}
        />
      )}
      <RolesInput
        label="Roles"
        forPrograms={service}
        value={form.values.roles}
        onChange={(roles) => form.setFieldValue("roles", roles)}
      />
      {known && (
        <Alert color="yellow" role="group" aria-label="An existing account">
          <Checkbox
            label="This is the same person, so add them here too"
            {...form.getInputProps("existing", { type: "checkbox" })}
          />
        </Alert>
      )}
      {user && !user.service && <UserPasskeys username={user.username} />}
    </SavingForm>
  );
}
