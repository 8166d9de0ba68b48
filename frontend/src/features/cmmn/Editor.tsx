import Modeler from "cmmn-js/lib/Modeler";
import NavigatedViewer from "cmmn-js/lib/NavigatedViewer";

import { editingModule, Workbench } from "../bpmn";
import type { EditorProps } from "../editing";
import { paletteModule } from "./canvas/kirto";
import { CMMN } from "./canvas/notation";
import { createViewer } from "./canvas/viewer";
import { CaseEdit } from "./panel/edit";
import { Panel } from "./panel/Panel";

export default function Editor(props: EditorProps) {
  return (
    <Workbench
      {...props}
      language="CMMN"
      notation={CMMN}
      create={(container) =>
        props.readOnly
          ? createViewer(NavigatedViewer, container)
          : createViewer(Modeler, container, paletteModule, editingModule)
      }
      panel={(viewer, selected, problems) => (
        <Panel key={selected.id} edit={new CaseEdit(viewer, selected)} problems={problems} />
      )}
    />
  );
}
