export const question = (text, labels, more = {}) => ({ text, options: labels.map((label) => ({ label })), ...more });

export const DATABASE = question("Which database?", ["Postgres", "SQLite", "Redis"]);
export const CHECKS = question("Which checks?", ["Lint", "Types", "Tests"], { multiple: true });
export const MIGRATE = question("Migrate now?", ["Yes", "No"]);

export const asking = (...questions) => ({ title: "A question", agentId: "main", questions });
export const chose = (...selected) => ({ selected });
