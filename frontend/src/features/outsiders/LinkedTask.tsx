import { useLocation } from "react-router";

import { OutsidersForm } from "./OutsidersForm";

export default function LinkedTask() {
  const code = /[\w.-]*/.exec(useLocation().hash.slice(1))![0];
  return <OutsidersForm key={code} path="task" code={code} />;
}
