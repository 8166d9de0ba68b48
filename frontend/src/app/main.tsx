import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/jetbrains-mono/wght.css";
import "@mantine/core/styles.css";
import "@mantine/dropzone/styles.css";
import "@mantine/notifications/styles.css";
import "./base.css";

import { MantineProvider } from "@mantine/core";
import { Notifications } from "@mantine/notifications";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { createBrowserRouter, type RouteObject } from "react-router";
import { RouterProvider } from "react-router/dom";

import { queryClient } from "../api/queries";
import { dropSecondClicks } from "../api/repeats";
import { BASE_PATH } from "../api/workspace";
import { publicRoutes } from "../features/outsiders";
import { SignIn } from "../features/signin";
import { Crashed, forgetExpired, Loading, NotFound } from "../ui";
import { Shell } from "./Shell";
import { cssVariables, theme } from "./theme";

const features = import.meta.glob<{ routes: RouteObject[] }>("../features/*/routes.tsx", { eager: true });
const routes = Object.values(features).flatMap((feature) => feature.routes);

const router = createBrowserRouter(
  [
    { path: "/signin", element: <SignIn /> },
    { hydrateFallbackElement: <Loading />, errorElement: <Crashed />, children: publicRoutes },
    {
      element: <Shell routes={routes} />,
      hydrateFallbackElement: <Loading />,
      errorElement: <Crashed />,
      children: [{ errorElement: <Crashed />, children: [...routes, { path: "*", element: <NotFound /> }] }],
    },
  ],
  { basename: BASE_PATH },
);

forgetExpired();

dropSecondClicks();
createRoot(document.getElementById("root")!).render(
  <MantineProvider theme={theme} cssVariablesResolver={cssVariables} defaultColorScheme="auto">
    <QueryClientProvider client={queryClient}>
      <Notifications position="bottom-left" limit={3} />
      <RouterProvider router={router} />
    </QueryClientProvider>
  </MantineProvider>,
);
