declare module "dmn-js/lib/Modeler" {
  export type View = {
    id: string;
    name?: string;
    type: "drd" | "decisionTable" | "literalExpression" | "boxedExpression";
  };
  export type Viewer = { on(event: string, listener: (event: never) => void): void; get<T>(service: string): T };

  export default class Manager {
    constructor(options: object);
    importXML(xml: string, options?: { open: boolean }): Promise<{ warnings: { message: string }[] }>;
    saveXML(options: { format: boolean }): Promise<{ xml: string }>;
    getViews(): View[];
    getActiveView(): View | null | undefined;
    getActiveViewer(): Viewer | undefined;
    open(view: View): Promise<unknown>;
    on(event: "viewer.created", listener: (event: { type: View["type"]; viewer: Viewer }) => void): void;
    on(event: "views.changed", listener: (event: { activeView?: View | null }) => void): void;
    destroy(): void;
  }
}

declare module "dmn-js/lib/NavigatedViewer" {
  export { default } from "dmn-js/lib/Modeler";
}
