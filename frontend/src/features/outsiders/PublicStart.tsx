import { useState } from "react";
import { useParams } from "react-router";

import { keptFor } from "../../ui";
import { OutsidersForm } from "./OutsidersForm";

export default function PublicStart() {
  const { key = "" } = useParams();
  const kept = keptFor("");
  // One visit starts one case. It outlasts a reload, as do the draft and its files.
  function newVisit() {
    const code = crypto.getRandomValues(new Uint32Array(6)).join("-");
    kept.write(`visit/${key}`, code);
    return code;
  }
  const [code, setCode] = useState(() => kept.read<string>(`visit/${key}`) ?? newVisit());
  return (
    <OutsidersForm key={code} path={`forms/${encodeURIComponent(key)}`} code={code} again={() => setCode(newVisit())} />
  );
}
