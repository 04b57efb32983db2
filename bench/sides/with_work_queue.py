"""Work Queue's side: two workers of one core. A queue with no name reports to no catalog."""

import contextlib
import subprocess
import tempfile

import work_queue

from python import main, seconds


@contextlib.contextmanager
def worker(port):
    with tempfile.TemporaryDirectory() as folder:
        words = ["work_queue_worker", "--cores=1", "--parent-death", "--workdir=" + folder]
        with subprocess.Popen([*words, "127.0.0.1", str(port)], stdout=subprocess.DEVNULL) as child:
            try:
                yield
            finally:
                child.terminate()


def measure_command(count):
    queue = work_queue.WorkQueue(port=0)

    def work():
        for _ in range(count):
            queue.submit(work_queue.Task("true"))
        succeeded = 0
        while not queue.empty():
            task = queue.wait(5)
            succeeded += task is not None and task.result == 0 and task.return_status == 0
        return succeeded

    with worker(queue.port), worker(queue.port):
        return count / seconds(count, work)


if __name__ == "__main__":
    main(globals())
