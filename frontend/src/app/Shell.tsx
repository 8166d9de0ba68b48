import { Anchor, Badge, Box, Burger, Drawer, Group, Loader, Stack } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { ModalsProvider } from "@mantine/modals";
import {
  type Icon,
  IconAlertTriangle,
  IconChartBar,
  IconHome,
  IconInbox,
  IconListDetails,
  IconPlugConnectedX,
  IconSettings,
  IconShieldCheck,
  IconSitemap,
  IconSum,
} from "@tabler/icons-react";
import { useEffect } from "react";
import {
  Link,
  matchRoutes,
  Navigate,
  NavLink,
  Outlet,
  type RouteObject,
  useLocation,
  useMatches,
  useNavigation,
} from "react-router";

import { useLiveUpdates } from "../api/live";
import { checkSession, type Role, useSession, useUser } from "../api/session";
import { WORKSPACE } from "../api/workspace";
import { resumeSaving } from "../features/editing";
import { useDraftSweep } from "../features/forms";
import { TaskCount } from "../features/inbox";
import { SearchBox } from "../features/search";
import { Failure, Forbidden, Loading, Mark } from "../ui";
import { AccountMenu } from "./AccountMenu";
import { DemoSwitch } from "./DemoSwitch";
import classes from "./Shell.module.css";
import { Elsewhere, WorkspaceSwitch } from "./WorkspaceSwitch";

const SECTIONS: [path: string, label: string, icon: Icon][] = [
  ["/", "Home", IconHome],
  ["/models", "Models", IconSitemap],
  ["/inbox", "Inbox", IconInbox],
  ["/cases", "Cases", IconListDetails],
  ["/incidents", "Incidents", IconAlertTriangle],
  ["/reports", "Reports", IconSum],
  ["/insights", "Insights", IconChartBar],
  ["/gate", "Gate", IconShieldCheck],
  ["/admin", "Admin", IconSettings],
];

function rolesOf(handle: unknown): Role[] | undefined {
  return (handle as { roles?: Role[] } | undefined)?.roles;
}

/** Sends a visitor to sign in, and frames every other page. */
export function Shell({ routes }: { routes: RouteObject[] }) {
  const session = useSession();
  const { pathname, search } = useLocation();
  useEffect(() => {
    window.addEventListener("kirto:signed-out", checkSession);
    return () => window.removeEventListener("kirto:signed-out", checkSession);
  }, []);

  if (!session.data) return session.error ? <Failure error={session.error} retry={session.refetch} /> : <Loading />;
  const { user, workspace } = session.data;
  if (user && workspace) return workspace === WORKSPACE ? <Frame routes={routes} /> : <Elsewhere own={workspace} />;
  return (
    <Navigate replace to={pathname === "/" ? "/signin" : `/signin?next=${encodeURIComponent(pathname + search)}`} />
  );
}

function Frame({ routes }: { routes: RouteObject[] }) {
  const user = useUser();
  const connected = useLiveUpdates();
  useDraftSweep();
  const loading = useNavigation().state !== "idle";
  const [menuOpen, menu] = useDisclosure();
  useEffect(() => void resumeSaving(user.username), [user.username]);
  const lacking = useMatches()
    .map((match) => rolesOf(match.handle))
    .find((roles) => roles && !user.can(...roles));

  const links = SECTIONS.filter(([path]) =>
    matchRoutes(routes, path)?.every(({ route }) => user.can(...(rolesOf(route.handle) ?? user.roles))),
  ).map(([path, label, SectionIcon]) => (
    <NavLink key={path} to={path} end={path === "/"} className={classes.link} onClick={menu.close}>
      <SectionIcon size={17} stroke={1.8} aria-hidden />
      {label}
      {path === "/inbox" && <TaskCount />}
    </NavLink>
  ));

  return (
    <ModalsProvider labels={{ confirm: "Confirm", cancel: "Cancel" }}>
      <header className={classes.header}>
        <Anchor href="#main" className={classes.skip}>
          Skip to the page
        </Anchor>
        <Burger hiddenFrom="md" size="sm" mr={-4} opened={menuOpen} onClick={menu.toggle} aria-label="Menu" />
        <Link to="/" className={classes.brand}>
          <Mark size={26} />
          Kirto
        </Link>
        <WorkspaceSwitch />
        <Group component="nav" aria-label="Sections" gap={2} wrap="nowrap" visibleFrom="md">
          {links}
        </Group>
        <Group ml="auto" gap="sm" wrap="nowrap">
          {loading && <Loader size="xs" color="gray" />}
          <div role="status">
            {!connected && (
              <Badge color="yellow" size="lg" fz="xs" leftSection={<IconPlugConnectedX size={14} />}>
                Offline, reconnecting
              </Badge>
            )}
          </div>
          <Box visibleFrom="sm">{connected && <DemoSwitch />}</Box>
          <SearchBox />
          <AccountMenu />
        </Group>
      </header>
      <Drawer opened={menuOpen} onClose={menu.close} position="left" size={260} title="Kirto">
        <Stack component="nav" aria-label="Menu" gap="xs">
          {links}
        </Stack>
        <Box hiddenFrom="sm" mt="md">
          <DemoSwitch />
        </Box>
      </Drawer>
      <main id="main" tabIndex={-1} className={classes.main}>
        {lacking ? <Forbidden roles={lacking} /> : <Outlet />}
      </main>
    </ModalsProvider>
  );
}
