import { useQuery } from "@tanstack/react-query";

import { api, type Schemas } from "./client";
import { queryClient } from "./queries";
import { IS_PUBLIC } from "./workspace";

export type Session = Schemas["Session"];
export type User = Pick<Schemas["User"], "username" | "name" | "email" | "roles" | "groups" | "has_password" | "sso">;
export type Role = User["roles"][number];
export type Ability = Session["abilities"][number];

export const SESSION = ["people", "session"];

export function useSession() {
  const queryFn = () => api.get<Session>("/session");
  return useQuery({ queryKey: SESSION, queryFn, staleTime: 60_000, enabled: !IS_PUBLIC });
}

/** Asks whether the person is still signed in. If they are not, the shell sends them to sign in. */
export function checkSession(): void {
  void queryClient.invalidateQueries({ queryKey: SESSION });
}

type Standing = {
  workspaces: string[];
  signOff: boolean;
  can: (...roles: Role[]) => boolean;
  may: (ability: Ability) => boolean;
};

/** The signed-in user in this workspace, anywhere inside the shell. `can` is true for an admin whatever the roles. */
export function useUser(): User & Standing {
  const session = useSession().data;
  const user = session?.user ?? NOBODY;
  return {
    ...user,
    workspaces: session?.workspaces ?? [],
    signOff: session?.sign_off ?? false,
    can: (...roles) => user.roles.some((role) => role === "admin" || roles.includes(role)),
    may: (ability) => session?.abilities.includes(ability) ?? false,
  };
}

const NOBODY: User = { username: "", name: "", email: "", roles: [], groups: [], has_password: false, sso: false };
