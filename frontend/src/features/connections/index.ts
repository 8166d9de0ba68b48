import { lazy } from "react";

export { type Fields, fieldsOf, listOf, merged, namesOf, parseFile, textOf } from "./file";
export { EditorFrame } from "./EditorFrame";
export { FileEditor } from "./FileEditor";
export { CODE, type Form, formOf, UNDER } from "./form";
export { AddButton, RemoveButton } from "./RowButtons";
export { SchemaFields } from "./SchemaFields";
export { SecretField, Suggesting } from "./Suggesting";

export const ConnectionEditor = lazy(() => import("./Editor"));
export { useAddress } from "./useAddress";
