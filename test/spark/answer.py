"""Runs each line from a socket as Spark SQL, and answers with a line of JSON. spark-submit passes on no standard input."""

import json
import socket
import sys

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
with socket.socket(socket.AF_UNIX) as channel:
    channel.connect(sys.argv[1])
    for sql in channel.makefile():
        try:
            rows = spark.sql(sql).collect()
            answer = {"rows": [[None if value is None else str(value) for value in row] for row in rows]}
        except Exception as error:
            answer = {"error": str(error)}
        channel.sendall(json.dumps(answer).encode() + b"\n")
spark.stop()
