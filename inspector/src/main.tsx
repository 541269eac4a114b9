import "./ui/theme.css";
import "./ui/controls.css";
import "./ui/layout.css";
import { createRoot } from "react-dom/client";
import { App } from "./shell/app.tsx";
import { applyStoredTheme } from "./shell/top-bar.tsx";

applyStoredTheme();
createRoot(document.getElementById("root") as HTMLElement).render(<App />);
