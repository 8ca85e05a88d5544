"""A matplotlib backend, whose `show()` puts each figure into the program's output."""

import base64
import io

import meno_runner
from matplotlib import pyplot
from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg


class FigureManager(FigureManagerBase):
    def show(self):
        png = io.BytesIO()
        self.canvas.figure.savefig(png, format="png", bbox_inches="tight")
        meno_runner.draw(base64.b64encode(png.getvalue()).decode())

    @classmethod
    def pyplot_show(cls, *, block=None):
        for number in pyplot.get_fignums():
            pyplot.figure(number).canvas.manager.show()
        # As when their windows are closed: what is drawn next starts a new figure.
        pyplot.close("all")


class FigureCanvas(FigureCanvasAgg):
    manager_class = FigureManager
