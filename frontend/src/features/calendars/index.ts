import { lazy } from "react";

export { EndingCalendars } from "./EndingCalendars";

export const CalendarEditor = lazy(() => import("./Editor"));
