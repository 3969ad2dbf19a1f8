"""Print the list for tcpl/services/neo4j-jars.txt. Needs Maven; users do not.

python infra/pin_neo4j.py SERVER_VERSION BROWSER_VERSION
"""

import hashlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>tcpl</groupId><artifactId>pin</artifactId><version>1</version><dependencies>
<dependency><groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{}</version></dependency>
<dependency><groupId>org.neo4j.client</groupId><artifactId>neo4j-browser</artifactId><version>{}</version></dependency>
</dependencies></project>"""


def main(server: str, browser: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pom.xml").write_text(POM.format(server, browser))
        options = ["-DincludeScope=runtime", "-DoutputFile=jars", "-DoutputAbsoluteArtifactFilename=true"]
        subprocess.run(["mvn", "-q", "-B", "dependency:list", *options], cwd=folder, check=True, stdout=sys.stderr)
        listing = Path(folder, "jars").read_text()
    print(f"# Written by: python infra/pin_neo4j.py {server} {browser}")
    entry = r"(\S+):jar:(?:([^:\s]+):)?([^:\s]+):(?:compile|runtime):(\S+\.jar)"
    for name, classifier, version, path in sorted(re.findall(entry, listing)):
        print(":".join(filter(None, [name, version, classifier])), hashlib.sha256(Path(path).read_bytes()).hexdigest())


if __name__ == "__main__":
    main(*sys.argv[1:])
