"""Varve as a task of Luigi: luigi --module bonds LoadBonds --day 2024-03-04 --local-scheduler"""

import luigi
import varve


class LoadBonds(luigi.Task):
    day = luigi.DateParameter()

    def complete(self) -> bool:
        loaded = "FROM varve.deliveries WHERE table_name = $1 AND delivery = $2 AND state IN $3"
        found = varve.open().sql(loaded, ["acme/bonds", self.day, ["loaded", "corrected"]])
        return found.to_arrow().num_rows > 0

    def run(self) -> None:
        project = varve.open()
        project.put(f"exports/bonds-{self.day}.csv", "acme/bonds", date=self.day)
        report = project.run("acme/bonds")
        if not report.ok:
            raise RuntimeError(report.refused)
