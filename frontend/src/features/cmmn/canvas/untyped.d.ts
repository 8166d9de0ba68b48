declare module "cmmn-js/lib/Modeler";
declare module "cmmn-js/lib/NavigatedViewer";
declare module "cmmn-moddle";
