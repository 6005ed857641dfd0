import subprocess
import sys


def gpu_name(program):
    try:
        if report := subprocess.run([program], capture_output=True, text=True).stdout:
            return report.split()[0]
        else:
            return "unknown"
    except Exception as e:
        print(e, file=sys.stderr)
