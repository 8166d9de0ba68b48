import "bpmn-js/dist/assets/bpmn-font/css/bpmn.css";

import Modeler from "bpmn-js/lib/Modeler";
import NavigatedViewer from "bpmn-js/lib/NavigatedViewer";

import type { EditorProps } from "../editing";
import { attachModule } from "./attach";
import { clipboardModule } from "./clipboard";
import { optionsFor } from "./options";
import { paletteModule } from "./palette";
import { Edit, editingModule } from "./panel/edit";
import { Panel } from "./panel/Panel";
import { prepare } from "./prepare";
import { retypingModule } from "./retyping";
import { Workbench } from "./Workbench";

export default function Editor(props: EditorProps) {
  const create = (container: HTMLElement) =>
    props.readOnly
      ? new NavigatedViewer(optionsFor(container))
      : new Modeler(optionsFor(container, paletteModule, attachModule, clipboardModule, retypingModule, editingModule));
  return (
    <Workbench
      {...props}
      language="BPMN"
      create={create}
      prepare={prepare}
      panel={(viewer, selected, problems) => (
        <Panel key={selected.id} edit={new Edit(viewer, selected)} problems={problems} />
      )}
    />
  );
}
